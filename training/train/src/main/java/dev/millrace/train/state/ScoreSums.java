package dev.millrace.train.state;

import java.nio.DoubleBuffer;

/// The sums over some examples from which a loss and an accuracy are computed.
///
/// @param correct the number of examples that were predicted right
/// @param hasAccuracy whether the model measures its accuracy
public record ScoreSums(long examples, double lossSum, double correct, boolean hasAccuracy) {
  public static final ScoreSums NONE = new ScoreSums(0, 0, 0, false);

  public ScoreSums plus(ScoreSums other) {
    return new ScoreSums(
        examples + other.examples,
        lossSum + other.lossSum,
        correct + other.correct,
        other.hasAccuracy);
  }

  /// Returns the mean loss, or NaN if there are no examples.
  public double loss() {
    return lossSum / examples;
  }

  /// Returns the numbers as they are stored and sent to other workers.
  public double[] toNumbers() {
    return new double[] {(double) examples, lossSum, correct, hasAccuracy ? 1 : 0};
  }

  /// Reads what [#toNumbers] gave, or the sum of several such arrays.
  public static ScoreSums read(DoubleBuffer numbers) {
    return new ScoreSums((long) numbers.get(), numbers.get(), numbers.get(), numbers.get() > 0);
  }
}
