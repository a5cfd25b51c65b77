package dev.millrace.train;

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

  /// Returns the mean loss.
  public double loss() {
    return lossSum / examples;
  }

  /// Returns the accuracy, if the model was compiled with it.
  public OptionalDouble accuracy() {
    return hasAccuracy ? OptionalDouble.of(correct / examples) : OptionalDouble.empty();
  }

  @Override
  public String toString() {
    return String.format(Locale.ROOT, "loss %.4f", loss())
        + (hasAccuracy ? String.format(Locale.ROOT, ", accuracy %.4f", correct / examples) : "");
  }
}
