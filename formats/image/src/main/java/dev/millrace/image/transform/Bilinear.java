package dev.millrace.image.transform;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/// Bilinear resizing with half-pixel centres, in TensorFlow's order of operations.
///
/// Bytes go through [VectorRows] where the JVM has it and it fits. Otherwise they go through three
/// passes over a block of rows. The first gathers each output pixel's four neighbours, one whole
/// pixel to an int. The second does all the arithmetic, one channel at a time, in a loop over ints
/// and floats that the JIT compiler turns into SIMD code; it does not for loops over bytes. The
/// third interleaves the channels. The plain loop gives identical values.
final class Bilinear {
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);

  /// Long enough for SIMD loops, and short enough for all the arrays to stay in the L1 cache.
  private static final int BLOCK_PIXELS = 900;

  private final Canvas from;
  private final Canvas to;
  private final float scale;
  private final float offset;
  private final int[] lefts;
  private final int[] rights;
  private final float[] across;

  private Bilinear(Canvas from, Canvas to, float scale, float offset) {
    this.from = from;
    this.to = to;
    this.scale = scale;
    this.offset = offset;
    lefts = new int[to.width];
    rights = new int[to.width];
    across = new float[to.width];
    for (int x = 0; x < to.width; x++) {
      float centre = centre(x, from.width, to.width);
      lefts[x] = below(centre) * from.channels;
      rights[x] = above(centre, from.width) * from.channels;
      across[x] = lefts[x] == rights[x] ? 0 : fraction(centre);
    }
  }

  static void resize(Canvas from, Canvas to, float scale, float offset) {
    resize(from, to, scale, offset, Simd.isWorthwhile((long) to.height * to.width));
  }

  static void resize(Canvas from, Canvas to, float scale, float offset, boolean simd) {
    if (from.height == to.height && from.width == to.width) {
      from.scaleInto(to, scale, offset);
    } else if (from.data instanceof byte[] bytes && from.channels <= Integer.BYTES) {
      var resize = new Bilinear(from, to, scale, offset);
      RowKernel.Maker maker = simd ? Simd.rows() : null;
      RowKernel kernel =
          maker != null
              ? maker.make(resize.lefts, resize.rights, resize.across, from.channels, scale, offset)
              : null;
      if (kernel != null) {
        resize.inRows(bytes, kernel);
      } else {
        resize.inBlocks(bytes);
      }
    } else {
      new Bilinear(from, to, scale, offset).plainly();
    }
  }

  private static float centre(int index, int before, int after) {
    return (index + 0.5f) * ((float) before / after) - 0.5f;
  }

  private static int below(float centre) {
    return Math.max(0, (int) Math.floor(centre));
  }

  private static int above(float centre, int size) {
    return Math.min(size - 1, (int) Math.ceil(centre));
  }

  private static float fraction(float centre) {
    return centre - (float) Math.floor(centre);
  }

  private void plainly() {
    float[] out = (float[]) to.data;
    var top = new float[from.width * from.channels];
    var bottom = new float[top.length];
    int at = to.origin;
    for (int y = 0; y < to.height; y++) {
      float centre = centre(y, from.height, to.height);
      float down = fraction(centre);
      from.readRow(below(centre), top, 0);
      from.readRow(above(centre, from.height), bottom, 0);
      for (int x = 0; x < to.width; x++) {
        for (int c = 0; c < from.channels; c++) {
          float upper = top[lefts[x] + c] + (top[rights[x] + c] - top[lefts[x] + c]) * across[x];
          float lower =
              bottom[lefts[x] + c] + (bottom[rights[x] + c] - bottom[lefts[x] + c]) * across[x];
          out[at++] = (upper + (lower - upper) * down) * scale + offset;
        }
      }
    }
  }

  private void inRows(byte[] bytes, RowKernel kernel) {
    for (int y = 0; y < to.height; y++) {
      float centre = centre(y, from.height, to.height);
      int top = from.origin + below(centre) * from.stride;
      int bottom = from.origin + above(centre, from.height) * from.stride;
      int end = bottom + kernel.reach();
      int cut = end > bytes.length ? top : 0;
      kernel.row(
          end > bytes.length ? Arrays.copyOfRange(bytes, top, end) : bytes,
          top - cut,
          bottom - cut,
          fraction(centre),
          (float[]) to.data,
          to.origin + y * to.stride);
    }
  }

  private void inBlocks(byte[] bytes) {
    int width = to.width;
    int rows = Math.clamp(BLOCK_PIXELS / width, 1, to.height);
    var corners = new int[4][rows * width];
    var planes = new float[from.channels][rows * width];
    var lower = new float[rows * width];
    var xWeights = new float[rows * width];
    var yWeights = new float[rows * width];
    for (int row = 0; row < rows; row++) {
      System.arraycopy(across, 0, xWeights, row * width, width);
    }
    for (int first = 0; first < to.height; first += rows) {
      int count = Math.min(rows, to.height - first);
      for (int row = 0; row < count; row++) {
        float centre = centre(first + row, from.height, to.height);
        gather(bytes, below(centre), corners[0], corners[1], row * width);
        gather(bytes, above(centre, from.height), corners[2], corners[3], row * width);
        Arrays.fill(yWeights, row * width, (row + 1) * width, fraction(centre));
      }
      for (int c = 0; c < planes.length; c++) {
        mix(corners[0], corners[1], 8 * c, xWeights, planes[c]);
        mix(corners[2], corners[3], 8 * c, xWeights, lower);
        blend(planes[c], lower, yWeights, scale, offset);
      }
      interleave(planes, count * width, (float[]) to.data, to.origin + first * to.stride);
    }
  }

  /// One long holds a pixel and the one after it. At the right edge that second pixel is not a real
  /// neighbour, and its weight is 0.
  private void gather(byte[] bytes, int y, int[] left, int[] right, int at) {
    int start = from.origin + y * from.stride;
    int[] places = lefts;
    int shift = 8 * from.channels;
    int whole = places.length;
    while (whole > 0 && start + places[whole - 1] + Long.BYTES > bytes.length) {
      whole--;
      long pair =
          (long)
              LONG.get(
                  Arrays.copyOfRange(
                      bytes, start + places[whole], start + places[whole] + Long.BYTES),
                  0);
      left[at + whole] = (int) pair;
      right[at + whole] = (int) (pair >>> shift);
    }
    for (int x = 0; x < whole; x++) {
      long pair = (long) LONG.get(bytes, start + places[x]);
      left[at + x] = (int) pair;
      right[at + x] = (int) (pair >>> shift);
    }
  }

  // The compiler does not vectorise these two loops if they are joined: the body is too large.
  private static void mix(int[] left, int[] right, int shift, float[] across, float[] out) {
    for (int i = 0; i < out.length; i++) {
      int first = (left[i] >>> shift) & 0xff;
      out[i] = first + (((right[i] >>> shift) & 0xff) - first) * across[i];
    }
  }

  private static void blend(float[] upper, float[] lower, float[] down, float scale, float offset) {
    for (int i = 0; i < upper.length; i++) {
      upper[i] = (upper[i] + (lower[i] - upper[i]) * down[i]) * scale + offset;
    }
  }

  private static void interleave(float[][] planes, int pixels, float[] out, int at) {
    if (planes.length == 3) {
      float[] red = planes[0];
      float[] green = planes[1];
      float[] blue = planes[2];
      for (int i = 0; i < pixels; i++) {
        out[at + 3 * i] = red[i];
        out[at + 3 * i + 1] = green[i];
        out[at + 3 * i + 2] = blue[i];
      }
      return;
    }
    for (int c = 0; c < planes.length; c++) {
      for (int i = 0; i < pixels; i++) {
        out[at + planes.length * i + c] = planes[c][i];
      }
    }
  }
}
