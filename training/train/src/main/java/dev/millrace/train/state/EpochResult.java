package dev.millrace.train.state;

import org.jspecify.annotations.Nullable;

/// The outcome of one epoch.
///
/// @param validation null if there is no validation data
public record EpochResult(EpochProgress training, @Nullable ScoreSums validation) {
  /// Returns the loss that early stopping watches.
  public double watchedLoss() {
    return (validation != null ? validation : training.score()).loss();
  }
}
