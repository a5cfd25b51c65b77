package dev.millrace.cli.output;

import dev.millrace.Pair;
import dev.millrace.Statistics;
import dev.millrace.train.Epoch;
import dev.millrace.train.Score;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// A finished run as a self-contained page.
///
/// @param confusion how often each true class (first) was taken for each predicted one
/// @param confusedOn which data that was counted on
public record TrainingReport(
    String title,
    List<String> schema,
    List<Epoch> history,
    List<String> classes,
    Map<Pair<Integer, Integer>, Long> confusion,
    String confusedOn,
    Optional<Statistics> input) {
  private static final int MOST_CLASSES = 30;
  private static final double NEGLIGIBLE_WAIT = 0.05;

  public String html() {
    return Html.page(
        "Millrace training report",
        Html.text("h1", "Training on " + title),
        Html.text("p", history.getLast().toString()),
        "<h2>Curves</h2>",
        curves("Loss", score -> OptionalDouble.of(score.loss())),
        curves("Accuracy", Score::accuracy),
        matrix(),
        "<h2>Input</h2>",
        waiting(),
        "<h2>Features</h2>",
        Html.text("pre", String.join("\n", schema)));
  }

  private String curves(String name, Function<Score, OptionalDouble> value) {
    double[] training =
        history.stream()
            .flatMapToDouble(epoch -> value.apply(epoch.training().score()).stream())
            .toArray();
    return training.length == 0
        ? ""
        : Curves.svg(
            name,
            training,
            history.stream()
                .flatMap(epoch -> epoch.validation().stream())
                .flatMapToDouble(score -> value.apply(score).stream())
                .toArray());
  }

  private String matrix() {
    if (confusion.isEmpty()) {
      return "";
    }
    var totals = new long[classes.size()];
    var errors = new long[classes.size()];
    confusion.forEach((cell, count) -> {
      totals[cell.first()] += count;
      errors[cell.first()] += cell.first().equals(cell.second()) ? 0 : count;
    });
    List<Integer> shown =
        IntStream.range(0, classes.size())
            .boxed()
            .sorted(Comparator.comparingLong(c -> -errors[c]))
            .limit(MOST_CLASSES)
            .sorted()
            .toList();
    var table =
        new StringBuilder(
            Html.row(
                "th", Stream.concat(Stream.of(""), shown.stream().map(classes::get)).toList()));
    for (int truth : shown) {
      table.append("<tr>").append(Html.text("th", classes.get(truth)));
      for (int predicted : shown) {
        long count = confusion.getOrDefault(new Pair<>(truth, predicted), 0L);
        table.append(
            String.format(
                Locale.ROOT,
                "<td style=\"background: rgba(%s, %.2f)\">%,d</td>",
                truth == predicted ? "72, 120, 168" : "200, 80, 45",
                0.6 * Math.sqrt((double) count / Math.max(1, totals[truth])),
                count));
      }
      table.append("</tr>\n");
    }
    return "<h2>Confusion matrix</h2>"
        + Html.text(
            "p",
            String.format(
                Locale.ROOT,
                "On %,d %s examples. Rows are the true classes, and columns the predicted ones.%s",
                LongStream.of(totals).sum(),
                confusedOn,
                shown.size() < classes.size()
                    ? " These are the " + shown.size() + " classes with the most errors."
                    : ""))
        + "<table class=\"matrix\">"
        + table
        + "</table>";
  }

  private String waiting() {
    double wait = history.getLast().training().inputWait();
    String verdict =
        wait < NEGLIGIBLE_WAIT
            ? "The pipeline keeps up: the model is the bottleneck."
            : input.map(Statistics::diagnosis).orElse("");
    return Html.text(
            "p",
            String.format(
                Locale.ROOT,
                "The last epoch waited for input %.0f%% of its time. %s",
                100 * wait,
                verdict))
        + input.map(ProfileReport::table).orElse("");
  }
}
