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
    return Html.page(
        "Millrace profile",
        Html.text("h1", "Profile of " + title),
        Html.text("p", headline()),
        "<p>" + Html.text("strong", statistics.diagnosis()) + "</p>",
        "<h2>Busy seconds</h2>",
        chart(stage -> seconds(stage.busy())),
        "<h2>Most buffered, in MB</h2>",
        chart(stage -> stage.mostBufferedBytes() / 1e6),
        "<h2>Stages</h2>",
        table(statistics),
        "<h2>Plan and advice</h2>",
        Html.text("pre", explanation));
  }

  static String table(Statistics statistics) {
    return statistics.stages().stream()
        .map(stage -> Html.row("td", cells(stage)))
        .collect(joining("", "<table class=\"stages\">" + Html.row("th", COLUMNS), "</table>"));
  }

  private String chart(ToDoubleFunction<StageStatistics> value) {
    double most = Math.max(1e-9, statistics.stages().stream().mapToDouble(value).max().orElse(0));
    return statistics.stages().stream()
        .map(stage ->
            String.format(
                Locale.ROOT,
                "<tr><td>%s</td><td><span class=\"bar%s\" style=\"width: %.1f%%\"></span>%.2f</td></tr>%n",
                Html.escape(stage.name()),
                statistics.bottleneck().equals(Optional.of(stage)) ? " limit" : "",
                85 * value.applyAsDouble(stage) / most,
                value.applyAsDouble(stage)))
        .collect(joining("", "<table class=\"chart\">", "</table>"));
  }
}
