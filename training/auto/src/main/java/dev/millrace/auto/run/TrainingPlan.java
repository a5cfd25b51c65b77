package dev.millrace.auto.run;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.auto.infer.InferredProblem;
import dev.millrace.train.Epoch;
import dev.millrace.train.Fit;
import dev.millrace.train.Score;
import dev.millrace.train.metric.Monitor;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// How long a run trains, and on which rows.
///
/// @param heldOut the share of the rows that is held out for validation, or 0
/// @param patience the epochs without a better score after which it stops, or 0 if it does not
/// @param monitor what decides the best epoch, or null if the model ends as the last epoch leaves
///   it
public record TrainingPlan(
    int batchSize, double heldOut, int epochs, int patience, @Nullable Monitor monitor) {
  static final int BATCH_SIZE = 32;
  static final int EPOCHS = 5;

  /// A run that stops by itself takes at least so many steps in an epoch, if it can, with batches
  /// of up to [#LARGEST_BATCH].
  private static final int STEPS_IN_EPOCH = 150;

  private static final int LARGEST_BATCH = 512;

  // It holds out a tenth of the rows, a fifth of a small table, and no more than it needs of a
  // large one.
  private static final int FEWEST_TO_HOLD_OUT = 100;
  private static final int SMALL_TABLE = 1000;
  private static final double ENOUGH_HELD_OUT = 20_000;

  // Small data has short epochs, so its patience and its limit are counted in steps.
  private static final int PATIENT_STEPS = 1000;
  private static final int MOST_STEPS = 10_000;
  private static final int STEPS_WITH_NOTHING_HELD_OUT = 300;

  /// Makes the plan of a run.
  ///
  /// @param begunOpen whether the run began with its length left open, which settled its rows and
  ///   its batches
  static TrainingPlan of(TrainingRequest request, InferredProblem problem, boolean begunOpen) {
    Tuning tuning = request.tuning();
    long examples = problem.examples();
    int batchSize =
        requireNonNullElse(
            request.batchSize(),
            begunOpen && problem.image().isEmpty()
                ? Math.clamp(
                    Long.highestOneBit(examples / STEPS_IN_EPOCH), BATCH_SIZE, LARGEST_BATCH)
                : BATCH_SIZE);
    double heldOut =
        requireNonNullElse(
            tuning.validationSplit(),
            !begunOpen || request.heldOut().isPresent() || examples < FEWEST_TO_HOLD_OUT
                ? 0
                : examples < SMALL_TABLE ? 0.2 : Math.min(0.1, ENOUGH_HELD_OUT / examples));
    long steps = Math.ceilDiv(examples, batchSize);
    boolean open = begunOpen && !request.statesLength();
    boolean stopsUnasked = open && (heldOut > 0 || request.heldOut().isPresent());
    int patience =
        requireNonNullElse(
            tuning.patience(),
            stopsUnasked
                ? Math.clamp(PATIENT_STEPS / steps / (problem.image().isPresent() ? 10 : 1), 3, 50)
                : 0);
    int epochs =
        requireNonNullElse(
            request.epochs(),
            request.statesLength()
                ? Integer.MAX_VALUE
                : patience > 0
                    ? Math.clamp(MOST_STEPS / steps, 30, 300)
                    : open && problem.image().isEmpty()
                        ? Math.clamp(STEPS_WITH_NOTHING_HELD_OUT / steps, EPOCHS, 100)
                        : EPOCHS);
    return new TrainingPlan(
        batchSize,
        heldOut,
        epochs,
        patience,
        tuning.monitor() != null
            ? new Monitor(tuning.monitor())
            : patience > 0 ? Monitor.LOSS : null);
  }

  Fit fit(long steps) {
    Fit fit = Fit.epochs(epochs).maxSteps(steps);
    fit = patience > 0 ? fit.earlyStopping(patience) : fit;
    return monitor == null ? fit : fit.monitor(monitor.metric()).restoreBestWeights();
  }

  /// Returns the epoch whose weights the model ends with.
  Epoch kept(List<Epoch> history) {
    Monitor watched = monitor;
    return watched == null
        ? history.getLast()
        : Collections.min(
            history,
            Comparator.comparingDouble(epoch -> {
              Score score = epoch.validation().orElse(epoch.training().score());
              return watched.cost(score.loss(), score.metrics());
            }));
  }
}
