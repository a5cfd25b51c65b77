package dev.millrace.image.transform;

import java.util.random.RandomGenerator;

/// Resizes to floats as `tf.image.resize` does, and then scales each value, in the same pass.
///
/// @param width the new width, or 0 to make the shorter side `height` and keep the proportions
public record Resize(int height, int width, boolean antialias, float scale, float offset)
    implements Resizing {
  @Override
  public String id() {
    return "Resize[height="
        + height
        + ", width="
        + width
        + ", antialias="
        + antialias
        + ", scale="
        + scale
        + ", offset="
        + offset
        + "]";
  }

  @Override
  public Form form(Form before) {
    return before.sized(width == 0 ? 0 : height, width).asFloats();
  }

  @Override
  public void apply(Canvas canvas, RandomGenerator random) {
    canvas.applyTone();
    double factor = (double) height / Math.min(canvas.height, canvas.width);
    Canvas from =
        width > 0
            ? canvas.replace(height, width)
            : canvas.replace(
                (int) Math.round(canvas.height * factor), (int) Math.round(canvas.width * factor));
    if (antialias) {
      new FilteredResize(
              Filter.TRIANGLE, false, Simd.kernelsFor((long) canvas.height * canvas.width))
          .resize(from, canvas);
      canvas.scaleInto(canvas, scale, offset);
    } else {
      Bilinear.resize(from, canvas, scale, offset);
    }
    canvas.black = canvas.black * scale + offset;
    canvas.white = canvas.white * scale + offset;
  }
}
