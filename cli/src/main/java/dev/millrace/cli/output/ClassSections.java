package dev.millrace.cli.output;

import dev.millrace.Pair;
import dev.millrace.auto.run.Assessment;
import dev.millrace.train.metric.ClassScorer;
import dev.millrace.train.metric.Ranking;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// The parts of the training report that are about classes.
record ClassSections(Assessment assessment, List<String> classes) {
  private static final int MOST_CLASSES = 30;

  String html() {
    List<Integer> byErrors =
        IntStream.range(0, classes.size())
            .boxed()
            .sorted(
                Comparator.comparingDouble(
                    c -> assessment.countsOf(c).hits() - assessment.countsOf(c).truths()))
            .toList();
    List<Integer> shown = byErrors.stream().limit(MOST_CLASSES).sorted().toList();
    List<Integer> drawn =
        classes.size() == 2
            ? List.of(1)
            : byErrors.stream().limit(Chart.COLOURS.size()).sorted().toList();
    return curves(
            drawn.stream().filter(c -> Double.isFinite(assessment.rankingOf(c).auc())).toList())
        + eachClass(shown)
        + matrix(shown);
  }

  private String note(List<Integer> some) {
    return some.size() < classes.size() && classes.size() > 2
        ? Html.text("p", "These are the " + some.size() + " classes with the most errors.")
        : "";
  }

  private String curves(List<Integer> drawn) {
    if (drawn.isEmpty()) {
      return "";
    }
    var roc =
        new Chart(
            "ROC curve",
            Axis.covering("false positive rate", 0, 1, 0),
            Axis.covering("true positive rate", 0, 1, 0));
    var precision =
        new Chart(
            "Precision-recall curve",
            Axis.covering("recall", 0, 1, 0),
            Axis.covering("precision", 0, 1, 0));
    for (int i = 0; i < drawn.size(); i++) {
      Ranking ranking = assessment.rankingOf(drawn.get(i));
      Ranking.Point all = ranking.total();
      String name = classes.get(drawn.get(i));
      roc.line(
          name,
          Chart.COLOURS.get(i),
          Stream.concat(
                  Stream.of(new Chart.Point(0, 0)),
                  ranking.points().stream()
                      .map(at ->
                          new Chart.Point(
                              at.negatives() / all.negatives(), at.positives() / all.positives())))
              .toList());
      precision.line(
          name,
          Chart.COLOURS.get(i),
          ranking.points().stream()
              .map(at -> new Chart.Point(at.positives() / all.positives(), at.precision()))
              .toList());
      if (drawn.size() == 1) {
        precision.line(
            "baseline",
            Chart.GREY,
            List.of(new Chart.Point(0, all.precision()), new Chart.Point(1, all.precision())));
      }
    }
    return "<h2>ROC and precision-recall curves</h2>"
        + note(drawn)
        + roc.line("baseline", Chart.GREY, List.of(new Chart.Point(0, 0), new Chart.Point(1, 1)))
            .svg()
        + precision.svg();
  }

  private String eachClass(List<Integer> shown) {
    return "<h2>Scores for each class</h2>"
        + note(shown)
        + Html.table(
            Stream.concat(
                    Stream.of(List.of("class", "examples", "precision", "recall", "f1")),
                    shown.stream()
                        .map(c -> {
                          ClassScorer.Counts counts = assessment.countsOf(c);
                          return List.of(
                              classes.get(c),
                              String.format(Locale.ROOT, "%,.0f", counts.truths()),
                              ScoreTable.number(counts.precision()),
                              ScoreTable.number(counts.recall()),
                              ScoreTable.number(counts.f1()));
                        }))
                .toList());
  }

  private String matrix(List<Integer> shown) {
    Map<Pair<Integer, Integer>, Long> confusion = assessment.confusion();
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
                0.6 * Math.sqrt((double) count / Math.max(1, assessment.countsOf(truth).truths())),
                count));
      }
      table.append("</tr>\n");
    }
    return "<h2>Confusion matrix</h2>"
        + Html.text(
            "p",
            String.format(
                Locale.ROOT,
                "On %,d %s examples. Rows are the true classes, and columns the predicted ones.",
                assessment.score().examples(),
                assessment.data()))
        + "<table class=\"matrix\">"
        + table
        + "</table>";
  }
}
