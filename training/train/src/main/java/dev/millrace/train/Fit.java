package dev.millrace.train;

import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.train.loop.LoopListeners;
import dev.millrace.train.loop.LoopSettings;
import dev.millrace.train.metric.Monitor;
import dev.millrace.train.state.EpochResult;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// How long to train, and what to do on the way. It is immutable: each setting returns a new one.
/// Listeners are called on the training thread of every worker.
public final class Fit {
  // These change only in a copy that has not been returned yet.
  private int epochs;
  private long maxSteps = Long.MAX_VALUE;
  private long stepsPerEpoch = Long.MAX_VALUE;
  private @Nullable Dataset<Batch<Row>> validation;
  private Map<Integer, Double> classWeights = Map.of();
  private @Nullable String exampleWeights;
  private Monitor monitor = Monitor.LOSS;
  private int patience = Integer.MAX_VALUE;
  private boolean bestWeights;
  private @Nullable DataFile checkpoints;
  private @Nullable DataFile tensorBoard;
  private long checkpointEvery;
  private int keptCheckpoints = 3;
  private Predicate<Epoch> stop = _ -> false;
  private Consumer<Progress> onStep = _ -> {};
  private Consumer<Epoch> onEpoch = _ -> {};
  private Consumer<Progress> onResume = _ -> {};
  private Consumer<Progress> onCheckpoint = _ -> {};

  private Fit() {}

  private Fit with(Consumer<Fit> change) {
    var copy = new Fit();
    copy.epochs = epochs;
    copy.maxSteps = maxSteps;
    copy.stepsPerEpoch = stepsPerEpoch;
    copy.validation = validation;
    copy.classWeights = classWeights;
    copy.exampleWeights = exampleWeights;
    copy.monitor = monitor;
    copy.patience = patience;
    copy.bestWeights = bestWeights;
    copy.checkpoints = checkpoints;
    copy.checkpointEvery = checkpointEvery;
    copy.keptCheckpoints = keptCheckpoints;
    copy.tensorBoard = tensorBoard;
    copy.stop = stop;
    copy.onStep = onStep;
    copy.onEpoch = onEpoch;
    copy.onResume = onResume;
    copy.onCheckpoint = onCheckpoint;
    change.accept(copy);
    return copy;
  }

  /// Trains for `count` passes over the dataset, counting any that a checkpoint holds.
  public static Fit epochs(int count) {
    return new Fit().with(next -> next.epochs = (int) positive(count));
  }

  /// Stops early, when the trainer has taken `steps` steps in all.
  public Fit maxSteps(long steps) {
    return with(next -> next.maxSteps = positive(steps));
  }

  /// Ends each epoch after `steps` steps. The next goes on in the same pass, as a dataset that
  /// repeats without end needs.
  public Fit stepsPerEpoch(long steps) {
    return with(next -> next.stepsPerEpoch = positive(steps));
  }

  /// Evaluates on `batches` after each epoch.
  public Fit validation(Dataset<Batch<Row>> batches) {
    return with(next -> next.validation = requireNonNull(batches));
  }

  /// Multiplies each training example's loss by the weight of its label, which is 1 if none is
  /// given.
  public Fit classWeights(Map<Integer, Double> weights) {
    if (!weights.values().stream().allMatch(weight -> weight >= 0 && Double.isFinite(weight))) {
      throw new IllegalArgumentException(
          "class weights must be finite and 0 or more, but are " + weights);
    }
    return with(next -> next.classWeights = Map.copyOf(weights));
  }

  /// Multiplies each example's loss by its value of `feature`, which the model then does not read.
  /// Validation data that has the feature is weighted too.
  public Fit exampleWeights(Feature<?> feature) {
    return with(next -> next.exampleWeights = feature.name());
  }

  /// Has [#earlyStopping] and [#restoreBestWeights] follow a metric that the model was compiled
  /// with, in place of the loss.
  public Fit monitor(Metric metric) {
    return monitor(metric.key());
  }

  /// Like [#monitor(Metric)], by a name in [Score#metrics]. Losses and errors should fall, and all
  /// others rise.
  public Fit monitor(String metric) {
    return with(next -> next.monitor = new Monitor(requireNonNull(metric)));
  }

  /// Stops once `epochs` epochs in a row have not lowered the loss, or bettered the
  /// [monitored][#monitor(Metric)] metric. That is taken on the validation data or, if there is
  /// none, on the training data.
  public Fit earlyStopping(int epochs) {
    return with(next -> next.patience = (int) positive(epochs));
  }

  /// Ends with the weights of the epoch that was best, as [#earlyStopping] sees it.
  public Fit restoreBestWeights() {
    return with(next -> next.bestWeights = true);
  }

  /// Also stops after an epoch for which `condition` holds.
  public Fit stopWhen(Predicate<? super Epoch> condition) {
    return with(next -> next.stop = stop.or(condition));
  }

  /// Resumes from the newest valid checkpoint in `folder`, and writes new ones there: each minute,
  /// at the end, and on SIGTERM, after which `fit` throws
  /// [java.util.concurrent.CancellationException]. The folder may be in any storage. One that holds
  /// checkpoints of another model or other data is refused.
  public Fit checkpoints(String folder) {
    return with(next -> next.checkpoints = DataFile.of(folder));
  }

  /// Writes a checkpoint every `steps` steps, in place of each minute.
  public Fit checkpointEvery(long steps) {
    return with(next -> next.checkpointEvery = positive(steps));
  }

  /// Keeps the newest `count` checkpoints, in place of 3.
  public Fit keepCheckpoints(int count) {
    return with(next -> next.keptCheckpoints = (int) positive(count));
  }

  /// Writes the loss and the metrics of each whole epoch to `folder`, for TensorBoard.
  public Fit tensorBoard(String folder) {
    return with(next -> next.tensorBoard = DataFile.of(folder));
  }

  /// Also tells `listener` of each step.
  public Fit onStep(Consumer<? super Progress> listener) {
    return with(next -> next.onStep = onStep.andThen(listener));
  }

  /// Also tells `listener` of each epoch.
  public Fit onEpoch(Consumer<? super Epoch> listener) {
    return with(next -> next.onEpoch = onEpoch.andThen(listener));
  }

  /// Also tells `listener` where training resumes, if it does.
  public Fit onResume(Consumer<? super Progress> listener) {
    return with(next -> next.onResume = onResume.andThen(listener));
  }

  /// Also tells `listener` of each checkpoint.
  public Fit onCheckpoint(Consumer<? super Progress> listener) {
    return with(next -> next.onCheckpoint = onCheckpoint.andThen(listener));
  }

  private static long positive(long count) {
    if (count < 1) {
      throw new IllegalArgumentException("the count must be 1 or more, but is " + count);
    }
    return count;
  }

  LoopSettings settings(boolean batchSizeIsScaled) {
    return new LoopSettings(
        epochs,
        maxSteps,
        stepsPerEpoch,
        validation,
        classWeights,
        exampleWeights,
        monitor,
        patience,
        bestWeights,
        checkpoints,
        checkpointEvery,
        keptCheckpoints,
        tensorBoard,
        batchSizeIsScaled);
  }

  /// Returns the listeners, which see each epoch as `asEpoch` gives it.
  LoopListeners listeners(Function<EpochResult, Epoch> asEpoch) {
    return new LoopListeners(
        result -> stop.test(asEpoch.apply(result)),
        at -> onStep.accept(new Progress(at)),
        result -> onEpoch.accept(asEpoch.apply(result)),
        at -> onResume.accept(new Progress(at)),
        at -> onCheckpoint.accept(new Progress(at)));
  }
}
