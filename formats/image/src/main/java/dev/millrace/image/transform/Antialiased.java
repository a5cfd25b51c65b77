package dev.millrace.image.transform;

import java.util.Arrays;
import java.util.stream.IntStream;

/// Resizing with a triangle filter that widens as the image shrinks, as `tf.image.resize` does with
/// `antialias=True`.
final class Antialiased {
  /// The source pixels that make one output pixel.
  @SuppressWarnings("ArrayRecordComponent")
  private record Span(int first, float[] weights) {
    static Span of(int index, int before, int after) {
      float ratio = (float) before / after;
      float radius = Math.max(ratio, 1);
      float centre = (index + 0.5f) * ratio;
      int first = Math.clamp((long) Math.ceil(centre - radius - 0.5f), 0, before - 1);
      int last = Math.clamp((long) Math.floor(centre + radius - 0.5f), 0, before - 1);
      var weights = new float[last - first + 1];
      float total = 0;
      for (int i = 0; i < weights.length; i++) {
        weights[i] = Math.max(0, 1 - Math.abs((first + i + 0.5f - centre) / radius));
        total += weights[i];
      }
      for (int i = 0; i < weights.length; i++) {
        weights[i] /= total;
      }
      return new Span(first, weights);
    }
  }

  private Antialiased() {}

  static void resize(Canvas from, Canvas to, float scale, float offset) {
    int channels = from.channels;
    Span[] columns =
        IntStream.range(0, to.width)
            .mapToObj(x -> Span.of(x, from.width, to.width))
            .toArray(Span[]::new);
    var row = new float[from.width * channels];
    var sum = new float[row.length];
    float[] out = (float[]) to.data;
    int at = to.origin;
    for (int y = 0; y < to.height; y++) {
      Span rows = Span.of(y, from.height, to.height);
      Arrays.fill(sum, 0);
      for (int i = 0; i < rows.weights.length; i++) {
        from.readRow(rows.first + i, row, 0);
        addScaled(sum, row, rows.weights[i]);
      }
      for (Span column : columns) {
        for (int c = 0; c < channels; c++) {
          float value = 0;
          for (int i = 0; i < column.weights.length; i++) {
            value += sum[(column.first + i) * channels + c] * column.weights[i];
          }
          out[at++] = value * scale + offset;
        }
      }
    }
  }

  private static void addScaled(float[] sum, float[] row, float weight) {
    for (int i = 0; i < sum.length; i++) {
      sum[i] += row[i] * weight;
    }
  }
}
