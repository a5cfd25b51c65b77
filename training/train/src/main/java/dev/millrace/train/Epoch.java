package dev.millrace.train;

import dev.millrace.train.state.EpochResult;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The outcome of one epoch.
public final class Epoch {
  private final Progress training;
  private final @Nullable Score validation;

  Epoch(EpochResult result) {
    this.training = new Progress(result.training());
    this.validation = result.validation() == null ? null : new Score(result.validation());
  }

  /// Returns where training stood after the epoch's last step.
  public Progress training() {
    return training;
  }

  /// Returns the score on the validation data, if there is any.
  public Optional<Score> validation() {
    return Optional.ofNullable(validation);
  }

  @Override
  public String toString() {
    return training + (validation == null ? "" : "; validation " + validation);
  }
}
