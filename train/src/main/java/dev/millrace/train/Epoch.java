package dev.millrace.train;

import java.util.Optional;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/// The outcome of one epoch.
public final class Epoch {
  private final Progress training;
  private final @Nullable Score validation;

  Epoch(Progress training, @Nullable Score validation) {
    this.training = training;
    this.validation = validation;
  }

  private static final int OF_TRAINING = 8;

  double[] numbers() {
    return DoubleStream.concat(
            DoubleStream.of(training.numbers()),
            validation == null ? DoubleStream.empty() : DoubleStream.of(validation.numbers()))
        .toArray();
  }

  static Epoch ofNumbers(double[] numbers) {
    return new Epoch(
        Progress.ofNumbers(numbers),
        numbers.length > OF_TRAINING ? Score.ofNumbers(numbers, OF_TRAINING) : null);
  }

  /// Returns the loss that early stopping watches.
  double watchedLoss() {
    return validation().orElse(training.score()).loss();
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
