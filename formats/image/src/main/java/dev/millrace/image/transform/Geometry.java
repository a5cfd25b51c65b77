package dev.millrace.image.transform;

import dev.millrace.error.DataException;
import dev.millrace.tensor.Shape;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/// The operations that move pixels without changing them.
public sealed interface Geometry extends Operation {
  /// Returns whether an operation only takes a part of this image. That moves no pixel, so it can
  /// be tried on a canvas that has none.
  static boolean onlyCrops(@Nullable Operation operation, Canvas canvas) {
    return operation instanceof Crop
        || operation instanceof RandomRegion
        || (operation instanceof Middle middle
            && middle.height <= canvas.height
            && middle.width <= canvas.width);
  }

  /// Takes the middle or, at random, any part of this size.
  record Crop(int height, int width, boolean isRandom) implements Geometry {
    @Override
    public String id() {
      return "Crop[height=" + height + ", width=" + width + ", isRandom=" + isRandom + "]";
    }

    @Override
    public Form form(Form before) {
      return before.sized(height, width);
    }

    @Override
    public void apply(Canvas canvas, RandomGenerator random) {
      int spareRows = canvas.height - height;
      int spareColumns = canvas.width - width;
      canvas.crop(
          isRandom ? Operation.upTo(random, spareRows) : spareRows / 2,
          isRandom ? Operation.upTo(random, spareColumns) : spareColumns / 2,
          height,
          width);
    }
  }

  /// Takes the middle as torchvision does: an odd margin is rounded to an even start, and a smaller
  /// image is padded.
  record Middle(int height, int width) implements Geometry {
    @Override
    public String id() {
      return "Middle[" + height + ", " + width + "]";
    }

    @Override
    public Form form(Form before) {
      return before.sized(height, width);
    }

    @Override
    public void apply(Canvas canvas, RandomGenerator random) {
      if (canvas.height < height || canvas.width < width) {
        new PadTo(Math.max(height, canvas.height), Math.max(width, canvas.width))
            .apply(canvas, random);
      }
      canvas.crop(
          (int) Math.rint((canvas.height - height) / 2.0),
          (int) Math.rint((canvas.width - width) / 2.0),
          height,
          width);
    }
  }

  /// Takes a random share of the area, with proportions from 3:4 to 4:3, as in Inception's
  /// training.
  record RandomRegion(double minArea, double maxArea) implements Geometry {
    private static final double WIDEST = 4.0 / 3;

    @Override
    public String id() {
      return "RandomRegion[minArea=" + minArea + ", maxArea=" + maxArea + "]";
    }

    private static final int TRIES = 10;

    @Override
    public boolean isRandom() {
      return true;
    }

    @Override
    public Form form(Form before) {
      return before.sized(0, 0);
    }

    @Override
    public void apply(Canvas canvas, RandomGenerator random) {
      for (int i = 0; i < TRIES; i++) {
        double area = Operation.between(random, minArea, maxArea) * canvas.height * canvas.width;
        double ratio = StrictMath.pow(WIDEST, Operation.between(random, -1, 1));
        int width = (int) Math.round(Math.sqrt(area * ratio));
        int height = (int) Math.round(Math.sqrt(area / ratio));
        if (width > 0 && height > 0 && width <= canvas.width && height <= canvas.height) {
          new Crop(height, width, true).apply(canvas, random);
          return;
        }
      }
      new Crop(
              (int) Math.min(canvas.height, Math.round(canvas.width * WIDEST)),
              (int) Math.min(canvas.width, Math.round(canvas.height * WIDEST)),
              false)
          .apply(canvas, random);
    }
  }

  /// Centres the image on zeros.
  record PadTo(int height, int width) implements Geometry {
    @Override
    public String id() {
      return "PadTo[height=" + height + ", width=" + width + "]";
    }

    @Override
    public Form form(Form before) {
      return before.sized(height, width);
    }

    @Override
    public void apply(Canvas canvas, RandomGenerator random) {
      if (canvas.height > height || canvas.width > width) {
        throw new DataException(
            "cannot pad an image of "
                + canvas.height
                + " x "
                + canvas.width
                + " (height x width) to "
                + height
                + " x "
                + width
                + "; resize or crop it first");
      }
      canvas.applyToneUnlessLevels();
      Canvas old =
          canvas.replace(
              canvas.newArray(Shape.of(height, width, canvas.channels).size()), 0, height, width);
      int corner =
          (height - old.height) / 2 * canvas.stride + (width - old.width) / 2 * canvas.channels;
      for (int y = 0; y < old.height; y++) {
        System.arraycopy(
            old.data,
            old.origin + y * old.stride,
            canvas.data,
            corner + y * canvas.stride,
            old.width * old.channels);
      }
    }
  }

  /// Mirrors half of the images.
  record RandomFlip(boolean vertical) implements Geometry {
    @Override
    public String id() {
      return "RandomFlip[vertical=" + vertical + "]";
    }

    @Override
    public boolean isRandom() {
      return true;
    }

    @Override
    public Form form(Form before) {
      return before;
    }

    static boolean flips(RandomGenerator random) {
      return random.nextLong() < 0;
    }

    @Override
    public void apply(Canvas canvas, RandomGenerator random) {
      if (!flips(random)) {
        return;
      }
      int channels = canvas.channels;
      if (!vertical && channels == 3 && canvas.data instanceof float[]) {
        float[] values = canvas.floats();
        for (int y = 0; y < canvas.height; y++) {
          mirror(values, canvas.origin + y * canvas.stride, canvas.width);
        }
        return;
      }
      Canvas old = canvas.replace(canvas.roomFor(canvas.size()), 0, canvas.height, canvas.width);
      for (int y = 0; y < canvas.height; y++) {
        int from = old.origin + (vertical ? old.height - 1 - y : y) * old.stride;
        int to = y * canvas.stride;
        if (vertical) {
          System.arraycopy(old.data, from, canvas.data, to, canvas.stride);
          continue;
        }
        for (int c = 0; c < channels; c++) {
          copyStrided(
              old.data,
              from + canvas.stride - channels + c,
              -channels,
              canvas.data,
              to + c,
              channels,
              canvas.width);
        }
      }
    }
  }

  /// Reverses a row of RGB pixels in place.
  private static void mirror(float[] values, int first, int width) {
    for (int x = 0; x < width / 2; x++) {
      int left = first + 3 * x;
      int right = first + 3 * (width - 1 - x);
      for (int c = 0; c < 3; c++) {
        float value = values[left + c];
        values[left + c] = values[right + c];
        values[right + c] = value;
      }
    }
  }

  /// Changes HWC to CHW, so that batches are NCHW.
  record ChannelsFirst() implements Geometry {
    @Override
    public String id() {
      return "ChannelsFirst[]";
    }

    @Override
    public Form form(Form before) {
      return new Form(before.height(), before.width(), before.bytes(), true);
    }

    @Override
    public void apply(Canvas canvas, RandomGenerator random) {
      Canvas old = canvas.replace(canvas.roomFor(canvas.size()), 0, canvas.height, canvas.width);
      ByteKernels kernels = Simd.kernelsFor(0);
      for (int y = 0; y < old.height; y++) {
        if (old.channels == 3 && old.data instanceof byte[] pixels) {
          kernels.separate(
              pixels,
              old.origin + y * old.stride,
              (byte[]) canvas.data,
              y * old.width,
              old.height * old.width,
              old.width);
          continue;
        }
        if (old.channels == 3 && old.data instanceof float[] pixels) {
          separate(
              pixels,
              old.origin + y * old.stride,
              (float[]) canvas.data,
              y * old.width,
              old.height * old.width,
              old.width);
          continue;
        }
        for (int c = 0; c < old.channels; c++) {
          copyStrided(
              old.data,
              old.origin + y * old.stride + c,
              old.channels,
              canvas.data,
              (c * old.height + y) * old.width,
              1,
              old.width);
        }
      }
      canvas.planar = true;
    }
  }

  /// Copies a row of RGB pixels into three planes. Constant steps let the compiler drop the checks
  /// of each index.
  private static void separate(
      float[] pixels, int from, float[] planes, int to, int plane, int width) {
    for (int c = 0; c < 3; c++) {
      int source = from + c;
      int target = to + c * plane;
      for (int x = 0; x < width; x++) {
        planes[target + x] = pixels[source + 3 * x];
      }
    }
  }

  private static void copyStrided(
      Object source, int from, int fromStep, Object target, int to, int toStep, int count) {
    if (source instanceof byte[] bytes) {
      byte[] out = (byte[]) target;
      for (int i = 0; i < count; i++) {
        out[to + i * toStep] = bytes[from + i * fromStep];
      }
    } else {
      float[] floats = (float[]) source;
      float[] out = (float[]) target;
      for (int i = 0; i < count; i++) {
        out[to + i * toStep] = floats[from + i * fromStep];
      }
    }
  }
}
