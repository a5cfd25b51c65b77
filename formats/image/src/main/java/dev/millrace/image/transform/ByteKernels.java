package dev.millrace.image.transform;

/// The inner loops of [FilteredResize] and of the change of layout, on bytes. These are the plain
/// ones. [VectorKernels] gives identical values.
sealed class ByteKernels permits VectorKernels {
  static final ByteKernels PLAIN = new ByteKernels();

  /// How many source pixels [#mixColours] takes for each of its own.
  static final int TAPS = 4;

  /// How many weights it has for each pixel: for each two taps, their six colours and two zeros.
  static final int WEIGHTS = 16;

  /// How many values it may read or write beyond the last pixel.
  static final int SPARE = 16;

  /// Adds the weighted values from `first` to `end` of two rows of bytes to `sum`.
  void addRows(
      byte[] bytes,
      int upper,
      float upperWeight,
      int lower,
      float lowerWeight,
      float[] sum,
      int first,
      int end) {
    for (int i = first; i < end; i++) {
      sum[i] += (bytes[upper + i] & 0xff) * upperWeight + (bytes[lower + i] & 0xff) * lowerWeight;
    }
  }

  /// Makes each RGB pixel of `out` from the [#TAPS] pixels of `row` that begin at its start.
  void mixColours(float[] row, int[] starts, float[] weights, float[] out) {
    for (int x = 0; x < starts.length; x++) {
      float first = weights[WEIGHTS * x];
      float second = weights[WEIGHTS * x + 3];
      float third = weights[WEIGHTS * x + 8];
      float fourth = weights[WEIGHTS * x + 11];
      for (int c = 0, at = starts[x]; c < 3; c++, at++) {
        out[3 * x + c] =
            (row[at] * first + row[at + 6] * third) + (row[at + 3] * second + row[at + 9] * fourth);
      }
    }
  }

  /// Rounds `count` values to the nearest that a byte holds.
  void round(float[] values, int from, byte[] out, int to, int count) {
    for (int i = 0; i < count; i++) {
      // Adding 1.5 * 2^23 leaves a float no room for a fraction, so its last bits are the integer.
      int whole =
          Float.floatToRawIntBits(values[from + i] + 0x1.8p23f)
              - Float.floatToRawIntBits(0x1.8p23f);
      out[to + i] = (byte) Math.min(255, Math.max(0, whole));
    }
  }

  /// Copies `count` RGB pixels into three planes that lie `plane` apart.
  void separate(byte[] pixels, int from, byte[] planes, int to, int plane, int count) {
    for (int x = 0; x < count; x++) {
      planes[to + x] = pixels[from + 3 * x];
      planes[to + plane + x] = pixels[from + 3 * x + 1];
      planes[to + 2 * plane + x] = pixels[from + 3 * x + 2];
    }
  }
}
