package dev.millrace.cli.output;

import dev.millrace.Statistics;
import dev.millrace.auto.run.Assessment;
import dev.millrace.auto.run.Importance;
import dev.millrace.auto.run.RunObserver;
import dev.millrace.train.Epoch;
import dev.millrace.train.Metric;
import dev.millrace.train.Score;
import dev.millrace.train.state.ScoreSums;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/// A finished run as a self-contained page. It names features and classes, and quotes no record.
record TrainingReport(String title, List<String> schema, RunObserver.Outcome outcome) {
  private static final double NEGLIGIBLE_WAIT = 0.05;
  private static final int MOST_FEATURES = 20;

  /// Past this many epochs, dots would hide the line.
  private static final int MOST_DOTS = 50;

  String html() {
    Assessment assessment = outcome.assessment();
    ScoreSums score = assessment.score();
    return Html.page(
        "Millrace training report",
        Html.text("h1", "Training on " + title),
        Html.text(
            "p",
            "The model of epoch "
                + outcome.kept().training().epoch()
                + " of "
                + outcome.history().getLast().training().epoch()
                + ", on the "
                + assessment.data()
                + " data."
                + (assessment.data().equals("training")
                    ? " It has seen these examples, so expect worse scores on new ones."
                    : "")),
        Assessment.warningOf(score.metrics(), score.baseline())
            .map(text -> "<p class=\"warning\">" + Html.escape(text) + "</p>")
            .orElse(""),
        Html.table(ScoreTable.of(score).cells()),
        "<h2>Curves</h2>",
        curves("Loss", each -> OptionalDouble.of(each.loss())),
        curves("Accuracy", Score::accuracy),
        curves("AUC", each -> each.get(Metric.AUC)),
        curves("R²", each -> each.get(Metric.R2)),
        assessment.confusion().isEmpty()
            ? residuals(assessment.residuals())
            : new ClassSections(assessment, outcome.job().problem().target().classes()).html(),
        importance(assessment.importance()),
        "<h2>Input</h2>",
        waiting(),
        "<h2>Features</h2>",
        Html.text("pre", String.join("\n", schema)));
  }

  private String curves(String name, Function<Score, OptionalDouble> value) {
    List<Chart.Point> training = points(epoch -> Optional.of(epoch.training().score()), value);
    List<Chart.Point> validation = points(Epoch::validation, value);
    if (training.isEmpty()) {
      return "";
    }
    var chart =
        new Chart(
            name,
            Axis.covering("epoch", 1, training.getLast().x(), 1),
            Axis.covering(
                "",
                Stream.concat(training.stream(), validation.stream()).mapToDouble(Chart.Point::y)));
    chart
        .line("training", Chart.COLOURS.get(0), training)
        .dots(Chart.COLOURS.get(0), 1, training.size() > MOST_DOTS ? List.of() : training);
    if (!validation.isEmpty()) {
      chart
          .line("validation", Chart.COLOURS.get(1), validation)
          .dots(Chart.COLOURS.get(1), 1, validation.size() > MOST_DOTS ? List.of() : validation);
    }
    return chart.svg();
  }

  private List<Chart.Point> points(
      Function<Epoch, Optional<Score>> part, Function<Score, OptionalDouble> value) {
    return outcome.history().stream()
        .flatMap(epoch ->
            part.apply(epoch).stream()
                .flatMapToDouble(score -> value.apply(score).stream())
                .mapToObj(y -> new Chart.Point((double) epoch.training().epoch(), y)))
        .toList();
  }

  private static String residuals(List<Assessment.Residual> residuals) {
    List<Chart.Point> points =
        residuals.stream().map(each -> new Chart.Point(each.predicted(), each.residual())).toList();
    Axis predicted = Axis.covering("prediction", points.stream().mapToDouble(Chart.Point::x));
    Axis errors =
        Axis.covering(
            "label less prediction",
            DoubleStream.concat(DoubleStream.of(0), points.stream().mapToDouble(Chart.Point::y)));
    return "<h2>Residuals</h2>"
        + Html.text(
            "p",
            String.format(
                Locale.ROOT, "Of %,d examples. A good model's lie evenly around 0.", points.size()))
        + new Chart("Residuals", predicted, errors)
            .dots(Chart.COLOURS.getFirst(), 0.35, points)
            .line(
                "no error",
                Chart.GREY,
                predicted.ticks().stream()
                    .map(tick -> new Chart.Point(tick.doubleValue(), 0))
                    .toList())
            .svg();
  }

  private static String importance(List<Importance> all) {
    if (all.isEmpty()) {
      return "";
    }
    double greatest = Math.max(Double.MIN_NORMAL, all.getFirst().lossRise());
    return "<h2>The features that matter</h2>"
        + Html.text(
            "p",
            "This is their permutation importance: how much the loss rises when a feature's values are shuffled among the examples.")
        + all.stream()
            .limit(MOST_FEATURES)
            .map(each ->
                String.format(
                    Locale.ROOT,
                    "<tr>%s<td><span class=\"bar\" style=\"width: %.0f%%\"></span>%s</td></tr>\n",
                    Html.text(
                        "td",
                        each.features().getFirst()
                            + (each.features().size() > 1
                                ? " to " + each.features().getLast()
                                : "")),
                    70 * Math.max(0, each.lossRise()) / greatest,
                    ScoreTable.number(each.lossRise())))
            .collect(Collectors.joining("", "<table class=\"chart\">", "</table>"));
  }

  private String waiting() {
    double wait = outcome.history().getLast().training().inputWait();
    String verdict =
        wait < NEGLIGIBLE_WAIT
            ? "The pipeline keeps up: the model is the bottleneck."
            : outcome.input().map(Statistics::diagnosis).orElse("");
    return Html.text(
            "p",
            String.format(
                Locale.ROOT,
                "The last epoch waited for input %.0f%% of its time. %s",
                100 * wait,
                verdict))
        + outcome.input().map(ProfileReport::table).orElse("");
  }
}
