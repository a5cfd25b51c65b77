package dev.millrace.train;

import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// How long to train, and what to do on the way. It is immutable: each setting returns a new one.
public final class Fit {
  final int epochs;
  final long maxSteps;
  final long stepsPerEpoch;
  final @Nullable Dataset<Batch<Row>> validation;
  final Consumer<Progress> onStep;
  final Consumer<Epoch> onEpoch;

  private Fit(
      int epochs,
      long maxSteps,
      long stepsPerEpoch,
      @Nullable Dataset<Batch<Row>> validation,
      Consumer<Progress> onStep,
      Consumer<Epoch> onEpoch) {
    this.epochs = epochs;
    this.maxSteps = maxSteps;
    this.stepsPerEpoch = stepsPerEpoch;
    this.validation = validation;
    this.onStep = onStep;
    this.onEpoch = onEpoch;
  }

  /// Trains for `count` passes over the dataset.
  public static Fit epochs(int count) {
    return new Fit((int) positive(count), Long.MAX_VALUE, Long.MAX_VALUE, null, _ -> {}, _ -> {});
  }

  /// Stops early, when the trainer has taken `steps` steps in all.
  public Fit maxSteps(long steps) {
    return new Fit(epochs, positive(steps), stepsPerEpoch, validation, onStep, onEpoch);
  }

  /// Ends each epoch after `steps` steps. The next goes on in the same pass, as a dataset that
  /// repeats without end needs.
  public Fit stepsPerEpoch(long steps) {
    return new Fit(epochs, maxSteps, positive(steps), validation, onStep, onEpoch);
  }

  /// Evaluates on `batches` after each epoch.
  public Fit validation(Dataset<Batch<Row>> batches) {
    return new Fit(epochs, maxSteps, stepsPerEpoch, requireNonNull(batches), onStep, onEpoch);
  }

  /// Also tells `listener` of each step, on the training thread.
  public Fit onStep(Consumer<? super Progress> listener) {
    return new Fit(epochs, maxSteps, stepsPerEpoch, validation, onStep.andThen(listener), onEpoch);
  }

  /// Also tells `listener` of each epoch, on the training thread.
  public Fit onEpoch(Consumer<? super Epoch> listener) {
    return new Fit(epochs, maxSteps, stepsPerEpoch, validation, onStep, onEpoch.andThen(listener));
  }

  private static long positive(long count) {
    if (count < 1) {
      throw new IllegalArgumentException("the count must be 1 or more, but is " + count);
    }
    return count;
  }
}
