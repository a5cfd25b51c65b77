package dev.millrace.cli.output;

import static java.util.stream.Collectors.joining;

import dev.millrace.StageStatistics;
import dev.millrace.Statistics;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/// A measured pass, as text and as a page.
///
/// @param cpu the CPU time of the whole process during the pass
public record ProfileReport(Statistics statistics, long examples, Duration cpu) {
  private static final List<String> COLUMNS =
      List.of("elements/s", "busy s", "waiting s", "buffered MB", "parallelism", "stage");

  @SuppressWarnings("InlineFormatString") // The page reads better on its own.
  private static final String PAGE =
      """
      <!doctype html>
      <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width">
      <title>Millrace profile</title>
      <style>
      body { font: 15px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; color: #1c2530 }
      table { border-collapse: collapse; width: 100%% }
      th, td { padding: .2em .6em; text-align: right; border-bottom: 1px solid #dde3ea }
      th:last-child, td:last-child, .chart td { text-align: left }
      .chart td:first-child { width: 42%% }
      .bar { display: inline-block; height: .9em; margin-right: .5em; background: #4878a8 }
      .limit { background: #c8502d }
      pre { background: #f3f5f8; padding: 1em; white-space: pre-wrap }
      </style>
      <h1>Profile of %s</h1>
      <p>%s</p>
      <p><strong>%s</strong></p>
      <h2>Busy seconds</h2>%s
      <h2>Most buffered, in MB</h2>%s
      <h2>Stages</h2><table>%s</table>
      <h2>Plan and advice</h2><pre>%s</pre>
      </html>
      """;

  private String headline() {
    double seconds = statistics.elapsed().toNanos() / 1e9;
    return String.format(
        Locale.ROOT,
        "%,.0f examples/s, using %.1f of %d cores.",
        examples / seconds,
        cpu.toNanos() / 1e9 / seconds,
        Runtime.getRuntime().availableProcessors());
  }

  private static List<String> cells(StageStatistics stage) {
    return List.of(
        String.format(Locale.ROOT, "%,.0f", stage.rate()),
        decimal(seconds(stage.busy())),
        decimal(seconds(stage.waiting())),
        decimal(stage.mostBufferedBytes() / 1e6),
        String.valueOf(stage.parallelism()),
        stage.name());
  }

  private static double seconds(Duration time) {
    return time.toNanos() / 1e9;
  }

  private static String decimal(double value) {
    return String.format(Locale.ROOT, "%.2f", value);
  }

  public List<String> lines(String explanation) {
    var table = new TextTable(COLUMNS.toArray(String[]::new));
    statistics.stages().forEach(stage -> table.add(cells(stage).toArray(String[]::new)));
    return Stream.of(
            explanation.lines().toList(),
            List.of(""),
            table.lines(),
            List.of("", headline(), statistics.diagnosis()))
        .flatMap(List::stream)
        .toList();
  }

  public String html(String title, String explanation) {
    String rows =
        row("th", COLUMNS)
            + statistics.stages().stream().map(stage -> row("td", cells(stage))).collect(joining());
    return PAGE.formatted(
        escape(title),
        escape(headline()),
        escape(statistics.diagnosis()),
        chart(stage -> seconds(stage.busy())),
        chart(stage -> stage.mostBufferedBytes() / 1e6),
        rows,
        escape(explanation));
  }

  private static String row(String tag, List<String> cells) {
    return cells.stream()
        .map(cell -> "<" + tag + ">" + escape(cell) + "</" + tag + ">")
        .collect(joining("", "<tr>", "</tr>\n"));
  }

  private String chart(ToDoubleFunction<StageStatistics> value) {
    double most = Math.max(1e-9, statistics.stages().stream().mapToDouble(value).max().orElse(0));
    return statistics.stages().stream()
        .map(stage ->
            String.format(
                Locale.ROOT,
                "<tr><td>%s</td><td><span class=\"bar%s\" style=\"width: %.1f%%\"></span>%.2f</td></tr>%n",
                escape(stage.name()),
                statistics.bottleneck().equals(Optional.of(stage)) ? " limit" : "",
                85 * value.applyAsDouble(stage) / most,
                value.applyAsDouble(stage)))
        .collect(joining("", "<table class=\"chart\">", "</table>"));
  }

  private static String escape(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;");
  }
}
