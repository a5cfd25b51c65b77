package dev.millrace.image.transform;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/// Bilinear resizing with half-pixel centres, in TensorFlow's order of operations.
///
/// For each source row the left and the right neighbours of every output pixel are first gathered
/// into arrays of their own. All the arithmetic then runs over contiguous arrays, which the JIT
/// compiler turns into SIMD code.
final class Bilinear {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, LITTLE_ENDIAN);

  private final Canvas from;
  private final int count;
  private final int[] lefts;
  private final int[] rights;
  private final float[] weights;
  private final byte[] left;
  private final byte[] right;

  private Bilinear(Canvas from, int width) {
    this.from = from;
    int channels = from.channels;
    count = width * channels;
    lefts = new int[width];
    rights = new int[width];
    weights = new float[count];
    left = new byte[count + Integer.BYTES];
    right = new byte[count + Integer.BYTES];
    for (int x = 0; x < width; x++) {
      float centre = centre(x, from.width, width);
      lefts[x] = below(centre) * channels;
      rights[x] = above(centre, from.width) * channels;
      Arrays.fill(weights, x * channels, (x + 1) * channels, fraction(centre));
    }
  }

  static void resize(Canvas from, Canvas to, float scale, float offset) {
    var rows = new Bilinear(from, to.width);
    var top = new float[rows.count];
    var bottom = new float[rows.count];
    var blended = new float[rows.count];
    int topRow = -1;
    int bottomRow = -1;
    for (int y = 0; y < to.height; y++) {
      float centre = centre(y, from.height, to.height);
      if (below(centre) != topRow) {
        topRow = below(centre);
        if (topRow == bottomRow) {
          float[] spare = top;
          top = bottom;
          bottom = spare;
          bottomRow = -1;
        } else {
          rows.interpolate(topRow, top);
        }
      }
      if (above(centre, from.height) != bottomRow) {
        bottomRow = above(centre, from.height);
        rows.interpolate(bottomRow, bottom);
      }
      blend(top, bottom, fraction(centre), scale, offset, blended);
      System.arraycopy(blended, 0, to.data, to.origin + y * to.stride, rows.count);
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

  /// Resizes source row `y` in width.
  private void interpolate(int y, float[] out) {
    int start = from.origin + y * from.stride;
    int channels = from.channels;
    if (from.data instanceof float[] floats) {
      for (int x = 0, at = 0; x < lefts.length; x++) {
        for (int c = 0; c < channels; c++, at++) {
          float first = floats[start + lefts[x] + c];
          out[at] = first + (floats[start + rights[x] + c] - first) * weights[at];
        }
      }
      return;
    }
    gather((byte[]) from.data, start, lefts, channels, left);
    gather((byte[]) from.data, start, rights, channels, right);
    mix(left, right, weights, out);
  }

  /// Moves a whole pixel as one int. Its spare bytes are overwritten by the next pixel.
  private static void gather(byte[] bytes, int start, int[] places, int channels, byte[] into) {
    int whole = channels > Integer.BYTES ? 0 : places.length;
    while (whole > 0 && start + places[whole - 1] + Integer.BYTES > bytes.length) {
      whole--;
    }
    for (int x = 0; x < whole; x++) {
      INT.set(into, x * channels, (int) INT.get(bytes, start + places[x]));
    }
    for (int x = whole; x < places.length; x++) {
      System.arraycopy(bytes, start + places[x], into, x * channels, channels);
    }
  }

  private static void mix(byte[] left, byte[] right, float[] weights, float[] out) {
    for (int i = 0; i < out.length; i++) {
      float first = left[i] & 0xff;
      out[i] = first + ((float) (right[i] & 0xff) - first) * weights[i];
    }
  }

  // The compiler vectorises this only if all three arrays are indexed alike.
  private static void blend(
      float[] top, float[] bottom, float weight, float scale, float offset, float[] out) {
    for (int i = 0; i < out.length; i++) {
      out[i] = (top[i] + (bottom[i] - top[i]) * weight) * scale + offset;
    }
  }
}
