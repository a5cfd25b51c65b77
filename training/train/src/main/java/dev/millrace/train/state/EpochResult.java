package dev.millrace.train.state;

import dev.millrace.train.metric.Monitor;
import org.jspecify.annotations.Nullable;

/// The outcome of one epoch.
///
/// @param validation null if there is no validation data
public record EpochResult(EpochProgress training, @Nullable ScoreSums validation) {
  /// Returns what early stopping watches, as a number that is lower for a better epoch.
  public double cost(Monitor monitor) {
    ScoreSums watched = validation != null ? validation : training.score();
    return monitor.cost(watched.loss(), watched.metrics());
  }
}
