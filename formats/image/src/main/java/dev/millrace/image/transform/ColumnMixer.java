package dev.millrace.image.transform;

import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Resizes one row after another to a new width, and mirrors them if asked to.
final class ColumnMixer {
  private final Filter.Taps taps;
  private final int width;
  private final int channels;
  private final boolean mirrors;

  /// Null, unless the rows are RGB and came from bytes. Floats may be infinite, and so cannot be
  /// given a weight of 0.
  private final @Nullable ByteKernels kernels;

  // For each group of taps, the arguments of ByteKernels.mixColours.
  private final int[][] starts;
  private final float[][] weights;

  /// The row to resize, which the caller fills.
  final float[] row;

  private final float[] out;
  private final float[] group;

  ColumnMixer(Canvas from, int width, Filter filter, boolean mirrors, ByteKernels kernels) {
    this.taps = filter.taps(from.width, width);
    this.width = width;
    this.channels = from.channels;
    this.mirrors = mirrors;
    this.kernels = channels == 3 && from.data instanceof byte[] ? kernels : null;
    int most = IntStream.of(taps.counts()).max().orElseThrow();
    int groups = this.kernels == null ? 0 : Math.ceilDiv(most, ByteKernels.TAPS);
    this.starts = new int[groups][width];
    this.weights = new float[groups][ByteKernels.WEIGHTS * width];
    this.row = new float[from.width * channels + ByteKernels.SPARE];
    this.out = new float[width * channels + ByteKernels.SPARE];
    this.group = new float[groups > 1 ? out.length : 0];
    for (int x = 0; groups > 0 && x < width; x++) {
      layOut(mirrors ? width - 1 - x : x, x);
    }
  }

  private void layOut(int pixel, int x) {
    for (int k = 0; k < taps.counts()[pixel]; k++) {
      int tap = k % ByteKernels.TAPS;
      int at = ByteKernels.WEIGHTS * x + tap / 2 * (ByteKernels.WEIGHTS / 2) + tap % 2 * 3;
      float[] own = weights[k / ByteKernels.TAPS];
      own[at] = own[at + 1] = own[at + 2] = taps.weights()[pixel * taps.most() + k];
      starts[k / ByteKernels.TAPS][x] = 3 * (taps.firsts()[pixel] + k - tap);
    }
  }

  /// Returns [#row] resized, in an array that is used again.
  float[] mix() {
    if (kernels == null) {
      mixAnyChannels();
      return out;
    }
    kernels.mixColours(row, starts[0], weights[0], out);
    for (int next = 1; next < starts.length; next++) {
      kernels.mixColours(row, starts[next], weights[next], group);
      for (int i = 0; i < 3 * width; i++) {
        out[i] += group[i];
      }
    }
    return out;
  }

  private void mixAnyChannels() {
    for (int x = 0; x < width; x++) {
      for (int c = 0; c < channels; c++) {
        float value = 0;
        for (int k = 0; k < taps.counts()[x]; k++) {
          value += row[(taps.firsts()[x] + k) * channels + c] * taps.weights()[x * taps.most() + k];
        }
        out[(mirrors ? width - 1 - x : x) * channels + c] = value;
      }
    }
  }
}
