package dev.millrace.image.transform;

import dev.millrace.image.decode.Decoding;
import dev.millrace.image.decode.Pixels;
import dev.millrace.image.decode.Region;
import dev.millrace.image.decode.Scratch;
import dev.millrace.tensor.Shape;
import java.util.Deque;
import java.util.random.RandomGenerator;

/// Decodes less of a JPEG, where the operations that follow would throw the rest away.
///
/// @param scaled whether to decode at 1/2, 1/4 or 1/8 of the size, if a resize still shrinks that
/// @param region whether to decode only a leading crop
public record Shortcuts(boolean scaled, boolean region) {
  public static final Shortcuts NONE = new Shortcuts(false, false);

  /// The smallest side at which libjpeg-turbo's choice of scale is certain to be the one asked for.
  private static final int SMALLEST_SIDE = 8;

  /// Decodes `bytes`, and applies the leading crops if that helps. `remaining` then holds the
  /// operations that are still to be applied.
  public Canvas decode(
      Decoding decoding,
      byte[] bytes,
      Deque<Operation> remaining,
      RandomGenerator random,
      Scratch scratch) {
    if (scaled && !Decoding.hasShortcuts()) {
      throw new IllegalStateException(
          "scaledDecoding needs libjpeg-turbo, and the decoder is " + Decoding.jpegDecoder());
    }
    Shape size =
        (scaled || region) && Decoding.hasShortcuts()
            ? decoding.sizeForShortcuts(bytes).orElse(null)
            : null;
    if (size == null) {
      return canvas(decoding.decode(bytes, scratch));
    }

    var part = new Canvas(new byte[0], size.dim(0), size.dim(1), 1);
    while (Geometry.onlyCrops(remaining.peekFirst(), part)) {
      remaining.removeFirst().apply(part, random);
    }
    int divisor = 1;
    if (scaled && remaining.peekFirst() instanceof Resizing resize) {
      int height = Math.max(SMALLEST_SIDE, resize.height());
      int width = Math.max(SMALLEST_SIDE, resize.width() == 0 ? resize.height() : resize.width());
      while (divisor < 8
          && part.height / (2 * divisor) >= height
          && part.width / (2 * divisor) >= width) {
        divisor *= 2;
      }
    }
    var crop =
        new Region(part.origin / part.stride, part.origin % part.stride, part.height, part.width);
    Region.Decoded decoded =
        decoding.decodePart(
            bytes, region ? crop : new Region(0, 0, size.dim(0), size.dim(1)), divisor, scratch);
    Canvas canvas = canvas(decoded.pixels());
    canvas.crop(
        crop.top() / divisor - decoded.top(),
        crop.left() / divisor - decoded.left(),
        crop.height() / divisor,
        crop.width() / divisor);
    return canvas;
  }

  private static Canvas canvas(Pixels pixels) {
    return new Canvas(pixels.data(), pixels.height(), pixels.width(), pixels.channels());
  }
}
