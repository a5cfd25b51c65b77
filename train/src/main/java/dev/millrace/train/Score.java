package dev.millrace.train;

import dev.millrace.tensor.Tensor;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;

/// The loss and the metrics over some examples, each of which counts alike.
public final class Score {
  private final long examples;
  private final double lossSum;
  private final double correct;
  private final boolean hasAccuracy;

  Score(long examples, double lossSum, double correct, boolean hasAccuracy) {
    this.examples = examples;
    this.lossSum = lossSum;
    this.correct = correct;
    this.hasAccuracy = hasAccuracy;
  }

  static final Score NONE = new Score(0, 0, 0, false);

  /// Returns the score of some replicas' sums of loss and hits.
  static Score of(long examples, List<Tensor> totals, boolean hasAccuracy) {
    return new Score(
        examples,
        totals.stream().mapToDouble(sums -> sums.toFloats().get(0)).sum(),
        totals.stream().mapToDouble(sums -> sums.toFloats().get(1)).sum(),
        hasAccuracy);
  }

  /// Returns the examples, the sum of the losses, the hits, and 1 if those count.
  double[] numbers() {
    return new double[] {(double) examples, lossSum, correct, hasAccuracy ? 1 : 0};
  }

  static Score ofNumbers(double[] numbers, int from) {
    return new Score(
        (long) numbers[from], numbers[from + 1], numbers[from + 2], numbers[from + 3] > 0);
  }

  Score plus(Score other) {
    return new Score(
        examples + other.examples,
        lossSum + other.lossSum,
        correct + other.correct,
        other.hasAccuracy);
  }

  /// Returns the number of examples.
  public long examples() {
    return examples;
  }

  /// Returns the mean loss, or NaN if there are no examples.
  public double loss() {
    return lossSum / examples;
  }

  /// Returns the accuracy, if the model was compiled with it.
  public OptionalDouble accuracy() {
    return hasAccuracy ? OptionalDouble.of(correct / examples) : OptionalDouble.empty();
  }

  @Override
  public String toString() {
    if (examples == 0) {
      return "no examples yet";
    }
    return String.format(Locale.ROOT, "loss %.4f", loss())
        + (hasAccuracy ? String.format(Locale.ROOT, ", accuracy %.4f", correct / examples) : "");
  }
}
