package dev.millrace.train;

import dev.millrace.train.state.ScoreSums;
import java.util.Locale;
import java.util.OptionalDouble;

/// The loss and the metrics over some examples, each of which counts alike.
public final class Score {
  private final ScoreSums sums;

  Score(ScoreSums sums) {
    this.sums = sums;
  }

  /// Returns the number of examples.
  public long examples() {
    return sums.examples();
  }

  /// Returns the mean loss, or NaN if there are no examples.
  public double loss() {
    return sums.loss();
  }

  /// Returns the accuracy, if the model was compiled with it.
  public OptionalDouble accuracy() {
    return sums.hasAccuracy()
        ? OptionalDouble.of(sums.correct() / sums.examples())
        : OptionalDouble.empty();
  }

  @Override
  public String toString() {
    if (examples() == 0) {
      return "no examples yet";
    }
    return String.format(Locale.ROOT, "loss %.4f", loss())
        + (sums.hasAccuracy()
            ? String.format(Locale.ROOT, ", accuracy %.4f", accuracy().orElseThrow())
            : "");
  }
}
