package dev.millrace.image.transform;

import org.jspecify.annotations.Nullable;

/// Makes one row of a bilinear resize of bytes, with SIMD code.
interface RowKernel {
  /// Prepares kernels.
  interface Maker {
    /// Returns the kernel for rows of these pixels, or null if it cannot make them.
    ///
    /// @param lefts the index in a row of each output pixel's left neighbour
    /// @param across the weight of each output pixel's right neighbour
    @Nullable RowKernel make(
        int[] lefts, int[] rights, float[] across, int channels, float scale, float offset);
  }

  /// Returns how many bytes from the start of a row are read, which may pass its end.
  int reach();

  /// Blends the rows that start at `top` and `bottom` into `out`.
  void row(byte[] bytes, int top, int bottom, float down, float[] out, int at);
}
