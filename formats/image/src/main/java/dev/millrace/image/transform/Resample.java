package dev.millrace.image.transform;

import dev.millrace.tensor.Shape;
import java.util.random.RandomGenerator;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/// Resizes as torchvision does. Bytes become floats that are whole levels, except with the nearest
/// pixels, which keep their type.
public record Resample(int height, int width, Method method) implements Resizing {
  /// The constants' names are part of the identifier.
  public enum Method {
    NEAREST(null),
    BILINEAR(null),
    ANTIALIASED_BILINEAR(Filter.TRIANGLE),
    BICUBIC(Filter.NARROW_CUBIC),
    ANTIALIASED_BICUBIC(Filter.CUBIC);

    private final @Nullable Filter filter;

    Method(@Nullable Filter filter) {
      this.filter = filter;
    }
  }

  @Override
  public String id() {
    return "Resample[" + height + ", " + width + ", " + method.name() + "]";
  }

  @Override
  public Form form(Form before) {
    Form sized = before.sized(width == 0 ? 0 : height, width);
    return method == Method.NEAREST ? sized : sized.asFloats();
  }

  @Override
  public void apply(Canvas canvas, RandomGenerator random) {
    apply(canvas, false);
  }

  /// Returns whether it can mirror an image in the same pass.
  boolean canMirror() {
    return method.filter != null;
  }

  /// Returns the height and the width that an image gets.
  Shape sizeFor(Canvas canvas) {
    int shorter = Math.min(canvas.height, canvas.width);
    return width > 0
        ? Shape.of(height, width)
        : Shape.of(
            Math.toIntExact((long) height * canvas.height / shorter),
            Math.toIntExact((long) height * canvas.width / shorter));
  }

  void apply(Canvas canvas, boolean mirrors) {
    int newHeight = sizeFor(canvas).dim(0);
    int newWidth = sizeFor(canvas).dim(1);
    int size = Shape.of(newHeight, newWidth, canvas.channels).size();
    if (method == Method.NEAREST) {
      takeNearest(canvas.replace(canvas.newArray(size), 0, newHeight, newWidth), canvas);
      return;
    }
    canvas.applyTone();
    boolean ofBytes = canvas.data instanceof byte[];
    Canvas from =
        ofBytes && method.filter != null
            ? canvas.replace(canvas.roomFor(size), 0, newHeight, newWidth)
            : canvas.replace(newHeight, newWidth);
    if (method.filter == null) {
      Bilinear.resize(from, canvas, 1, 0);
    } else {
      new FilteredResize(method.filter, mirrors, Simd.kernelsFor((long) newHeight * newWidth))
          .resize(from, canvas);
    }
    if (ofBytes) {
      canvas.roundToLevels();
    }
  }

  private static void takeNearest(Canvas from, Canvas to) {
    int[] rows = nearest(from.height, to.height);
    int[] columns = nearest(from.width, to.width);
    for (int y = 0; y < to.height; y++) {
      for (int x = 0; x < to.width; x++) {
        System.arraycopy(
            from.data,
            from.origin + rows[y] * from.stride + columns[x] * from.channels,
            to.data,
            y * to.stride + x * to.channels,
            to.channels);
      }
    }
  }

  /// Pillow adds the step up, and the sum's rounding decides where a centre lies exactly between
  /// two pixels.
  private static int[] nearest(int before, int after) {
    double step = (double) before / after;
    return DoubleStream.iterate(step / 2, centre -> centre + step)
        .limit(after)
        .mapToInt(centre -> Math.min(before - 1, (int) centre))
        .toArray();
  }
}
