package dev.millrace.train;

import dev.millrace.train.state.ScoreSums;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Collectors;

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
    return get(Metric.ACCURACY);
  }

  /// Returns a metric, if it is measured and is defined on these examples.
  public OptionalDouble get(Metric metric) {
    Double value = sums.metrics().get(metric.key());
    return value == null ? OptionalDouble.empty() : OptionalDouble.of(value);
  }

  /// Returns all that is measured beside the loss, by [name][Metric#key]. A Keras model's metrics
  /// have Keras' names.
  public Map<String, Double> metrics() {
    return Collections.unmodifiableMap(sums.metrics());
  }

  /// Returns the metrics of always guessing the commonest class of these examples, or their mean.
  /// It is empty in the middle of an epoch, and while a Keras model trains.
  public Map<String, Double> baseline() {
    return Collections.unmodifiableMap(sums.baseline());
  }

  @Override
  public String toString() {
    if (examples() == 0) {
      return "no examples yet";
    }
    return String.format(Locale.ROOT, "loss %.4f", loss())
        + metrics().entrySet().stream()
            .map(metric ->
                String.format(Locale.ROOT, ", %s %.4f", metric.getKey(), metric.getValue()))
            .collect(Collectors.joining());
  }
}
