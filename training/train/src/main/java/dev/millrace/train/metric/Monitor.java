package dev.millrace.train.metric;

import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// The metric that early stopping and the best epoch follow.
public record Monitor(String metric) {
  public static final Monitor LOSS = new Monitor(Scorer.LOSS);

  /// The names of our metrics, and of Keras', that should fall.
  private static final Pattern FALLING =
      Pattern.compile(
          "(?i)loss|error|entropy|hinge|divergence|poisson|cosh|false_|(?<![a-z])(mae|r?mse|mape|msle|kld|[bc]ce)(?![a-z])");

  /// Returns a number that is lower for a better score.
  ///
  /// @throws IllegalArgumentException if `metrics` lack this one
  public double cost(double loss, Map<String, Double> metrics) {
    Double value = equals(LOSS) ? (Double) loss : metrics.get(metric);
    if (value == null) {
      throw new IllegalArgumentException(
          "'"
              + metric
              + "' cannot be monitored, since it is not measured or is not defined on this data; there are "
              + Stream.concat(Stream.of(Scorer.LOSS), metrics.keySet().stream()).toList());
    }
    return FALLING.matcher(metric).find() ? value : -value;
  }
}
