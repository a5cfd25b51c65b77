package dev.millrace.cli.output;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/// Draws lines and dots over two axes, as SVG.
final class Chart {
  static final String GREY = "#8a94a0";
  static final List<String> COLOURS =
      List.of("#4878a8", "#c8502d", "#3d8b5f", "#8a5fb0", "#b08a1e", "#2a9bb0");

  private static final int LEFT = 70;
  private static final int TOP = 30;
  private static final int WIDTH = 380;
  private static final int HEIGHT = 200;
  private static final int LONGEST_TICK = 9;
  private static final int LONGEST_NAME = 16;
  private static final int NAMES_IN_ROW = 3;

  /// One place in the units of the axes.
  record Point(double x, double y) {}

  private final String title;
  private final Axis across;
  private final Axis up;
  private final StringBuilder marks = new StringBuilder();
  private int names;

  Chart(String title, Axis across, Axis up) {
    this.title = title;
    this.across = across;
    this.up = up;
  }

  private double x(double value) {
    return LEFT + WIDTH * across.shareOf(value);
  }

  private double y(double value) {
    return TOP + HEIGHT * (1 - up.shareOf(value));
  }

  /// Adds a line, and its name below the chart. A grey line is dashed.
  Chart line(String name, String colour, List<Point> points) {
    // Neighbours that fall on one pixel are drawn once.
    String path =
        points.stream()
            .filter(point -> Double.isFinite(point.y))
            .map(point -> format("%.0f,%.0f", x(point.x), y(point.y)))
            .distinct()
            .collect(Collectors.joining(" "));
    marks.append(
        format(
            "<polyline points=\"%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"2\"%s/>",
            path, colour, colour.equals(GREY) ? " stroke-dasharray=\"4 4\"" : ""));
    String shown =
        name.codePointCount(0, name.length()) > LONGEST_NAME
            ? name.substring(0, name.offsetByCodePoints(0, LONGEST_NAME - 1)) + "…"
            : name;
    marks.append(
        format(
            "<text x=\"%d\" y=\"%d\" fill=\"%s\">● %s</text>",
            LEFT + names % NAMES_IN_ROW * WIDTH / NAMES_IN_ROW,
            TOP + HEIGHT + 54 + names / NAMES_IN_ROW * 16,
            colour,
            Html.escape(shown)));
    names++;
    return this;
  }

  Chart dots(String colour, double opacity, List<Point> points) {
    marks.append(format("<g fill=\"%s\" fill-opacity=\"%.2f\">", colour, opacity));
    points.stream()
        .filter(point -> Double.isFinite(point.y))
        .forEach(point ->
            marks.append(
                format("<circle cx=\"%.0f\" cy=\"%.0f\" r=\"2.5\"/>", x(point.x), y(point.y))));
    marks.append("</g>");
    return this;
  }

  String svg() {
    var svg =
        new StringBuilder(
            format(
                "<svg viewBox=\"0 0 480 %d\" role=\"img\" aria-label=\"%2$s\"><text x=\"%3$d\" y=\"16\" font-weight=\"bold\">%2$s</text>",
                TOP + HEIGHT + 50 + 16 * Math.ceilDiv(names, NAMES_IN_ROW),
                Html.escape(title),
                LEFT));
    for (BigDecimal tick : up.ticks()) {
      svg.append(
          format(
              "<path d=\"M%1$d %2$.0fh%3$d\" stroke=\"#dde3ea\"/><text class=\"tick\" x=\"%4$d\" y=\"%2$.0f\" dy=\"4\" text-anchor=\"end\">%5$s</text>",
              LEFT, y(tick.doubleValue()), WIDTH, LEFT - 6, textOf(tick)));
    }
    for (BigDecimal tick : across.ticks()) {
      svg.append(
          format(
              "<text class=\"tick\" x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">%s</text>",
              x(tick.doubleValue()), TOP + HEIGHT + 18, textOf(tick)));
    }
    svg.append(
        format(
            "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>",
            LEFT + WIDTH / 2, TOP + HEIGHT + 36, Html.escape(across.name())));
    svg.append(
        format(
            "<text transform=\"translate(13 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>",
            TOP + HEIGHT / 2, Html.escape(up.name())));
    return svg + marks.toString() + "</svg>";
  }

  private static String textOf(BigDecimal tick) {
    return tick.toPlainString().length() <= LONGEST_TICK ? tick.toPlainString() : tick.toString();
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
