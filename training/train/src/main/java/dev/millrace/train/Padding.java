package dev.millrace.train;

/// How a convolution treats the edges of an image.
public enum Padding {
  /// It stays inside the image, which shrinks.
  VALID,
  /// It reads zeros outside the image, which keeps its size at a stride of 1.
  SAME
}
