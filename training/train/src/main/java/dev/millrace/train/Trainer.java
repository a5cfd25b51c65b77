package dev.millrace.train;

import dev.millrace.Dataset;
import dev.millrace.Statistics;
import dev.millrace.error.DataException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.engine.FiniteChecks;
import dev.millrace.train.engine.Labelling;
import dev.millrace.train.loop.Evaluation;
import dev.millrace.train.loop.LoopSettings;
import dev.millrace.train.loop.ModelHost;
import dev.millrace.train.loop.RunRecord;
import dev.millrace.train.loop.TrainingLoop;
import dev.millrace.train.state.EpochResult;
import dev.millrace.train.state.ModelNotes;
import dev.millrace.train.storage.SavedModelFolder;
import dev.millrace.train.tensorflow.TensorFlowRuntime;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/// Holds a model's weights in TensorFlow, and trains, evaluates and exports them. One thread trains
/// it at a time, and the caller closes it. See [Sequential] for an example.
///
/// The weights are made when the first batch shows their shapes. Given the same batches and seed,
/// they come out the same on the same machine. With several workers, all call `fit` and `evaluate`
/// together, and all get the same results.
public final class Trainer implements AutoCloseable {
  final ModelHost model;
  private final RunRecord run = new RunRecord();
  private final Strategy strategy;
  private final ModelNotes notes;

  Trainer(Model model, Strategy strategy) {
    TensorFlowRuntime.prepare();
    this.model = new ModelHost(model.definition, model.seed, strategy.placement);
    this.strategy = strategy;
    this.notes = model.notes;
  }

  /// Trains on global batches, and returns the outcome of each epoch, those before a resume
  /// included. A second call goes on from the first, with the dataset's next epochs.
  ///
  /// @throws DataException if the input fails or does not fit the model or the checkpoint
  /// @throws java.util.NoSuchElementException if the batches lack the label or an input
  /// @throws java.util.concurrent.CancellationException on SIGTERM or Ctrl-C, once a
  ///   [checkpoint][Fit#checkpoints] is written
  /// @throws ArithmeticException if the loss or a gradient is not finite; that step is not applied
  /// @throws dev.millrace.error.StorageException if another run is using the checkpoints' folder
  /// @throws dev.millrace.error.PeerException if another worker dies or fails
  public List<Epoch> fit(Dataset<Batch<Row>> batches, Feature<?> label, Fit fit) {
    return fit(strategy.distribute(batches), label, fit);
  }

  /// Like [#fit(Dataset, Feature, Fit)], but for batches that this trainer's strategy has divided.
  public List<Epoch> fit(DistributedDataset<Row> batches, Feature<?> label, Fit fit) {
    if (!batches.strategy.equals(strategy)) {
      throw new IllegalArgumentException("another strategy divided these batches");
    }
    LoopSettings settings = fit.settings(strategy.batchSizeIsScaled());
    if (settings.checkpoints() == null && settings.checkpointEvery() > 0) {
      throw new IllegalArgumentException(
          "checkpointEvery needs a folder; set one with checkpoints(...)");
    }
    if (batches.input.shares().cardinality().isInfinite()
        && settings.stepsPerEpoch() == Long.MAX_VALUE
        && settings.maxSteps() == Long.MAX_VALUE) {
      throw new IllegalArgumentException(
          "the dataset never ends; set stepsPerEpoch or maxSteps, or leave repeat() out");
    }
    // The listeners and the returned list see the same object for each epoch.
    var epochs = new HashMap<EpochResult, Epoch>();
    Function<EpochResult, Epoch> asEpoch = result -> epochs.computeIfAbsent(result, Epoch::new);
    return withPeers(() -> {
      try (var loop =
          new TrainingLoop(
              model, run, batches.input, label.name(), settings, fit.listeners(asEpoch))) {
        return loop.run().stream().map(asEpoch).toList();
      }
    });
  }

  /// Tells the other workers of a failure, so that they need not wait to find out.
  private <T> T withPeers(Supplier<T> work) {
    try {
      return work.get();
    } catch (Throwable e) {
      strategy.placement.peers().abort(String.valueOf(e.getMessage()));
      throw e;
    }
  }

  /// Returns the score on epoch 0 of `batches`, without dropout. Every example counts once.
  public Score evaluate(Dataset<Batch<Row>> batches, Feature<?> label) {
    return withPeers(() ->
        new Score(
            Evaluation.run(
                model, run.asBegun(batches), Labelling.unweighted(label.name()), () -> {})));
  }

  /// Returns the model's output for each row of a batch, which needs no label.
  public FloatTensor predict(Batch<Row> batch) {
    return model.engine().predict(Predictor.requireRows(batch));
  }

  /// Returns the model's output for each example, lazily, while this trainer is open.
  public Dataset<FloatTensor> predict(Dataset<Batch<Row>> batches) {
    var _ = model.engine();
    return Predictor.each(batches, this::predict);
  }

  /// Returns copies of the weights in the order and layout of Keras' `get_weights`.
  public List<FloatTensor> weights() {
    return model.weights();
  }

  /// Replaces the weights, now or, before the first batch, when they are made. With several
  /// workers, each must give the same.
  public void setWeights(List<FloatTensor> weights) {
    model.setWeights(weights);
  }

  /// Returns what the input pipeline did in the last pass of the last `fit`, with its bottleneck.
  public Optional<Statistics> inputStatistics() {
    return run.inputStatistics();
  }

  /// Writes a SavedModel to `folder`, in any storage, in place of any that is there. It appears
  /// only when complete. Of several workers only the chief writes.
  ///
  /// Its `serving_default` signature has one input for each feature, named after it: float32,
  /// float64 if its [ModelInput] says so, or string for text. Its one output is called `output`.
  ///
  /// @throws ArithmeticException if a weight is not finite
  public void export(String folder) {
    if (strategy.placement.peers().isChief()) {
      FiniteChecks.requireFinite(weights(), "it is not exported");
      SavedModelFolder.write(
          local -> {
            model.engine().export(local);
            notes.withOutputs(model.engine().outputs()).write(DataFile.of(local));
          },
          DataFile.of(folder));
    }
  }

  /// Frees the weights. It may be called again.
  @Override
  public void close() {
    model.close();
  }
}
