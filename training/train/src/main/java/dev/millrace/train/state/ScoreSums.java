package dev.millrace.train.state;

import dev.millrace.train.metric.Scorer;
import java.nio.DoubleBuffer;
import java.util.LinkedHashMap;
import java.util.Map;

/// The sums over some examples from which a loss and an accuracy are computed.
///
/// @param correct the number of examples that were predicted right
/// @param hasAccuracy whether the model measures its accuracy
/// @param results the other metrics and their baselines by name, which are known only at the end of
///   a pass
public record ScoreSums(
    long examples,
    double lossSum,
    double correct,
    boolean hasAccuracy,
    Map<String, Double> results) {
  public static final ScoreSums NONE = new ScoreSums(0, 0, 0, false);

  public ScoreSums(long examples, double lossSum, double correct, boolean hasAccuracy) {
    this(examples, lossSum, correct, hasAccuracy, Map.of());
  }

  public ScoreSums plus(ScoreSums other) {
    return new ScoreSums(
        examples + other.examples,
        lossSum + other.lossSum,
        correct + other.correct,
        other.hasAccuracy);
  }

  public ScoreSums withResults(Map<String, Double> others) {
    return new ScoreSums(examples, lossSum, correct, hasAccuracy, others);
  }

  /// Returns the mean loss, or NaN if there are no examples.
  public double loss() {
    return lossSum / examples;
  }

  /// Returns all that is measured beside the loss, the accuracy first.
  public Map<String, Double> metrics() {
    var metrics = new LinkedHashMap<String, Double>();
    if (hasAccuracy) {
      metrics.put(Scorer.ACCURACY, correct / examples);
    }
    results.forEach((name, value) -> {
      if (!name.startsWith(Scorer.BASELINE) && !name.equals(Scorer.LOSS)) {
        metrics.put(name, value);
      }
    });
    return metrics;
  }

  /// Returns the scores of always guessing the commonest class, or the mean.
  public Map<String, Double> baseline() {
    var baseline = new LinkedHashMap<String, Double>();
    results.forEach((name, value) -> {
      if (name.startsWith(Scorer.BASELINE)) {
        baseline.put(name.substring(Scorer.BASELINE.length()), value);
      }
    });
    return baseline;
  }

  /// Returns the numbers as they are stored and sent to other workers, without the results.
  public double[] toNumbers() {
    return new double[] {(double) examples, lossSum, correct, hasAccuracy ? 1 : 0};
  }

  /// Reads what [#toNumbers] gave, or the sum of several such arrays.
  public static ScoreSums read(DoubleBuffer numbers) {
    return new ScoreSums((long) numbers.get(), numbers.get(), numbers.get(), numbers.get() > 0);
  }
}
