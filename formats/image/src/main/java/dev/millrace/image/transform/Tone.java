package dev.millrace.image.transform;

import dev.millrace.error.DataException;
import java.util.List;
import java.util.random.RandomGenerator;

/// The operations that change values and leave pixels in their places.
public sealed interface Tone extends Operation {
  @Override
  default Form form(Form before) {
    return before.asFloats();
  }

  /// Multiplies and then adds.
  record Rescale(float scale, float offset) implements Tone {
    @Override
    public String id() {
      return "Rescale[scale=" + scale + ", offset=" + offset + "]";
    }

    @Override
    public void apply(Canvas canvas, RandomGenerator random) {
      if (canvas.data instanceof byte[]) {
        canvas.changeTone((value, _) -> value * scale + offset);
      } else {
        canvas.replace(canvas.height, canvas.width).scaleInto(canvas, scale, offset);
      }
      canvas.black = canvas.black * scale + offset;
      canvas.white = canvas.white * scale + offset;
    }
  }

  /// Subtracts each channel's mean, and divides by its deviation.
  record Normalize(List<Double> mean, List<Double> deviation) implements Tone {
    @Override
    public String id() {
      return "Normalize[mean=" + mean + ", deviation=" + deviation + "]";
    }

    @Override
    public void apply(Canvas canvas, RandomGenerator random) {
      int channels = canvas.channels;
      if (mean.size() != channels) {
        throw new DataException(
            "normalize has " + mean.size() + " means, but the image has " + channels + " channels");
      }
      if (canvas.data instanceof byte[]) {
        canvas.changeTone(
            (value, c) -> (value - mean.get(c).floatValue()) / deviation.get(c).floatValue());
        return;
      }
      float[] values = canvas.floats();
      var row = new float[canvas.stride];
      var centres = new float[row.length];
      var spreads = new float[row.length];
      for (int c = 0; c < channels; c++) {
        float centre = mean.get(c).floatValue();
        float spread = deviation.get(c).floatValue();
        for (int i = c; i < row.length; i += channels) {
          centres[i] = centre;
          spreads[i] = spread;
        }
      }
      for (int y = 0, at = canvas.origin; y < canvas.height; y++, at += row.length) {
        System.arraycopy(values, at, row, 0, row.length);
        normalize(row, centres, spreads);
        System.arraycopy(row, 0, values, at, row.length);
      }
    }

    // The JIT compiler makes SIMD code of this loop only if all its arrays have the same index.
    private static void normalize(float[] row, float[] centres, float[] spreads) {
      for (int i = 0; i < row.length; i++) {
        row[i] = (row[i] - centres[i]) / spreads[i];
      }
    }
  }

  /// Rounds to bytes, with black as 0 and white as 255.
  record ToBytes() implements Tone {
    @Override
    public String id() {
      return "ToBytes[]";
    }

    @Override
    public Form form(Form before) {
      return new Form(before.height(), before.width(), true, before.planar());
    }

    @Override
    public void apply(Canvas canvas, RandomGenerator random) {
      canvas.applyTone();
      if (canvas.data instanceof byte[]) {
        return;
      }
      float[] values = canvas.floats();
      float black = Float.isNaN(canvas.black) ? 0 : canvas.black;
      float scale = 255 / range(canvas);
      var bytes = new byte[canvas.size()];
      for (int i = 0; i < bytes.length; i++) {
        bytes[i] =
            (byte)
                Math.min(
                    255, Math.max(0, (int) ((values[canvas.origin + i] - black) * scale + 0.5f)));
      }
      canvas.replace(bytes, 0, canvas.height, canvas.width);
      canvas.black = 0;
      canvas.white = 255;
    }
  }

  /// Changes colours by random amounts, in the order of the components, and keeps values between
  /// black and white. An amount that cannot vary is skipped.
  record Jitter(
      double brightness, double lowContrast, double highContrast, double saturation, double hue)
      implements Tone {
    @Override
    public String id() {
      return "Jitter[brightness="
          + brightness
          + ", lowContrast="
          + lowContrast
          + ", highContrast="
          + highContrast
          + ", saturation="
          + saturation
          + ", hue="
          + hue
          + "]";
    }

    @Override
    public boolean isRandom() {
      return true;
    }

    @Override
    public void apply(Canvas canvas, RandomGenerator random) {
      float shift = (float) Operation.between(random, -brightness, brightness) * range(canvas);
      float contrast = (float) Operation.between(random, lowContrast, highContrast);
      float[] values = canvas.floats();
      int channels = canvas.channels;
      int end = canvas.origin + canvas.size();
      float low =
          Float.isNaN(canvas.black)
              ? Float.NEGATIVE_INFINITY
              : Math.min(canvas.black, canvas.white);
      float high =
          Float.isNaN(canvas.black)
              ? Float.POSITIVE_INFINITY
              : Math.max(canvas.black, canvas.white);
      int colours = channels == 4 ? 3 : channels;
      for (int c = 0; c < colours; c++) {
        double sum = 0;
        for (int i = canvas.origin + c; contrast != 1 && i < end; i += channels) {
          sum += values[i];
        }
        float lift = (float) (sum / (canvas.height * canvas.width)) * (1 - contrast) + shift;
        for (int i = canvas.origin + c; i < end; i += channels) {
          values[i] = Math.min(high, Math.max(low, values[i] * contrast + lift));
        }
      }
      if (colours == 3 && (saturation > 0 || hue > 0)) {
        float[] matrix =
            colourMatrix(
                Operation.between(random, Math.max(0, 1 - saturation), 1 + saturation),
                2 * Math.PI * Operation.between(random, -hue, hue));
        for (int i = canvas.origin; i < end; i += channels) {
          float red = values[i];
          float green = values[i + 1];
          float blue = values[i + 2];
          for (int c = 0; c < 3; c++) {
            values[i + c] =
                Math.min(
                    high,
                    Math.max(
                        low,
                        matrix[3 * c] * red
                            + matrix[3 * c + 1] * green
                            + matrix[3 * c + 2] * blue));
          }
        }
      }
    }

    /// Returns the matrix that turns colours about the grey axis, and scales their distance from
    /// it.
    private static float[] colourMatrix(double saturation, double angle) {
      double along = saturation * StrictMath.cos(angle);
      double across = saturation * StrictMath.sin(angle) / Math.sqrt(3);
      float same = (float) (along + (1 - along) / 3);
      float next = (float) ((1 - along) / 3 - across);
      float last = (float) ((1 - along) / 3 + across);
      return new float[] {same, next, last, last, same, next, next, last, same};
    }
  }

  /// Returns the difference between white and black. Floats of no known range are taken to run from
  /// 0 to 1.
  private static float range(Canvas canvas) {
    return Float.isNaN(canvas.black) ? 1 : canvas.white - canvas.black;
  }
}
