package dev.millrace.cli.output;

import java.util.DoubleSummaryStatistics;
import java.util.Locale;
import java.util.stream.DoubleStream;

/// Draws a training and a validation value over the epochs, as SVG.
final class Curves {
  private static final int LEFT = 60;
  private static final int TOP = 30;
  private static final int WIDTH = 390;
  private static final int HEIGHT = 200;

  /// Past this many, dots would hide the line.
  private static final int MOST_DOTS = 50;

  private Curves() {}

  /// `validation` is empty, or as long as `training`.
  static String svg(String title, double[] training, double[] validation) {
    DoubleSummaryStatistics range =
        DoubleStream.concat(DoubleStream.of(training), DoubleStream.of(validation))
            .filter(Double::isFinite)
            .summaryStatistics();
    double margin = Math.max((range.getMax() - range.getMin()) / 20, 1e-3);
    double low = range.getMin() - Math.min(margin, range.getMin());
    double span = range.getMax() + margin - low;
    var svg =
        new StringBuilder(
            format(
                "<svg viewBox=\"0 0 470 270\" role=\"img\" aria-label=\"%1$s\"><text x=\"%2$d\" y=\"16\" font-weight=\"bold\">%1$s</text>",
                title, LEFT));
    for (int tick = 0; tick <= 4; tick++) {
      svg.append(
          format(
              "<path d=\"M%1$d %2$dh%3$d\" stroke=\"#dde3ea\"/><text x=\"%4$d\" y=\"%2$d\" dy=\"4\" text-anchor=\"end\">%5$.4g</text>",
              LEFT, TOP + HEIGHT - tick * HEIGHT / 4, WIDTH, LEFT - 6, low + span * tick / 4));
    }
    for (int epoch = 0; epoch < training.length; epoch += Math.ceilDiv(training.length, 10)) {
      svg.append(
          format(
              "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%d</text>",
              x(epoch, training.length), TOP + HEIGHT + 18, epoch + 1));
    }
    svg.append(
        format("<text x=\"%d\" y=\"266\" text-anchor=\"middle\">epoch</text>", LEFT + WIDTH / 2));
    return svg
        + line("training", "#4878a8", 280, training, low, span)
        + line("validation", "#c8502d", 360, validation, low, span)
        + "</svg>";
  }

  private static double x(int epoch, int epochs) {
    return LEFT + WIDTH * (epoch + 0.5) / epochs;
  }

  private static String line(
      String name, String colour, int legendAt, double[] values, double low, double span) {
    if (values.length == 0) {
      return "";
    }
    var points = new StringBuilder();
    var dots = new StringBuilder();
    for (int epoch = 0; epoch < values.length; epoch++) {
      double y = TOP + HEIGHT * (1 - (values[epoch] - low) / span);
      points.append(Double.isFinite(y) ? format("%.1f,%.1f ", x(epoch, values.length), y) : "");
      dots.append(
          Double.isFinite(y) && values.length <= MOST_DOTS
              ? format("<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"/>", x(epoch, values.length), y)
              : "");
    }
    return format(
        "<g fill=\"%1$s\"><polyline points=\"%2$s\" fill=\"none\" stroke=\"%1$s\" stroke-width=\"2\"/>%3$s<text x=\"%4$d\" y=\"16\">● %5$s</text></g>",
        colour, points, dots, legendAt, name);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
