package dev.millrace.cli.output;

import dev.millrace.train.metric.Scorer;
import dev.millrace.train.state.ScoreSums;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// A model's scores, each beside that of always guessing the commonest class or the mean.
public record ScoreTable(
    long examples, double loss, Map<String, Double> metrics, Map<String, Double> baseline) {
  static ScoreTable of(ScoreSums score) {
    return new ScoreTable(score.examples(), score.loss(), score.metrics(), score.baseline());
  }

  /// Returns the header, and a row for each score.
  List<List<String>> cells() {
    var rows = new ArrayList<List<String>>();
    rows.add(
        List.of(
            String.format(Locale.ROOT, "on %,d examples", examples),
            "model",
            metrics.containsKey(Scorer.ACCURACY)
                ? "baseline (the commonest class)"
                : "baseline (the mean)"));
    rows.add(List.of(Scorer.LOSS, number(loss), number(baseline.get(Scorer.LOSS))));
    metrics.forEach(
        (name, value) -> rows.add(List.of(name, number(value), number(baseline.get(name)))));
    return rows;
  }

  static String number(@Nullable Double value) {
    return value == null || value.isNaN()
        ? ""
        : String.format(
            Locale.ROOT, value != 0 && Math.abs(value) < 0.001 ? "%.3g" : "%.4f", value);
  }

  public List<String> lines() {
    List<List<String>> cells = cells();
    var table = new TextTable(cells.getFirst().toArray(String[]::new));
    cells.stream().skip(1).forEach(row -> table.add(row.toArray(String[]::new)));
    return table.lines();
  }

  /// A metric that is not defined on these examples, such as the AUC of one class, is null.
  public Map<String, @Nullable Object> asJson() {
    var json = new LinkedHashMap<String, @Nullable Object>();
    json.put("examples", examples);
    json.put(Scorer.LOSS, loss);
    json.putAll(metrics);
    (metrics.containsKey(Scorer.ACCURACY) ? List.of("auc", "pr_auc") : List.of("r2"))
        .forEach(name -> json.putIfAbsent(name, null));
    json.put("baseline", baseline);
    return json;
  }
}
