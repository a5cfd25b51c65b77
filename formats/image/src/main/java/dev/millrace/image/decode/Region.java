package dev.millrace.image.decode;

/// A rectangle of an image, in pixels.
public record Region(int top, int left, int height, int width) {
  /// Pixels that were decoded to cover a region, and the place of their corner in the whole image.
  public record Decoded(Pixels pixels, int top, int left) {}

  public int bottom() {
    return top + height;
  }
}
