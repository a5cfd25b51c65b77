package dev.millrace.train;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.ShardPolicy;
import dev.millrace.Share;
import dev.millrace.Statistics;
import dev.millrace.bridge.Datasets;
import dev.millrace.error.DataException;
import dev.millrace.storage.DataFile;
import dev.millrace.stored.Fingerprint;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Holds a model's weights in TensorFlow, and trains, evaluates and exports them. One thread trains
/// it at a time, and the caller closes it. See [Sequential] for an example.
///
/// The weights are made when the first batch shows their shapes. Given the same batches and seed,
/// they come out the same on the same machine. With several workers, all call `fit` and `evaluate`
/// together, and all get the same results.
public final class Trainer implements AutoCloseable {
  long steps;
  long epochs;
  long passes;
  @Nullable Statistics inputStatistics;
  boolean begunByFirstRelease;
  private final Model model;
  private final Strategy strategy;
  private volatile @Nullable Replicas replicas;
  private @Nullable Batch<Row> sample;
  private @Nullable List<FloatTensor> givenWeights;
  private boolean closed;

  Trainer(Model model, Strategy strategy) {
    TensorFlowRuntime.prepare();
    this.model = model;
    this.strategy = strategy;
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

  /// Is [#fit(Dataset, Feature, Fit)] for batches that this trainer's strategy has divided.
  public List<Epoch> fit(DistributedDataset<Row> batches, Feature<?> label, Fit fit) {
    if (!batches.strategy.equals(strategy)) {
      throw new IllegalArgumentException("another strategy divided these batches");
    }
    if (fit.checkpoints == null && fit.checkpointEvery > 0) {
      throw new IllegalArgumentException(
          "checkpointEvery needs a folder; set one with checkpoints(...)");
    }
    if (batches.shares.cardinality().isInfinite()
        && fit.stepsPerEpoch == Long.MAX_VALUE
        && fit.maxSteps == Long.MAX_VALUE) {
      throw new IllegalArgumentException(
          "the dataset never ends; set stepsPerEpoch or maxSteps, or leave repeat() out");
    }
    return withPeers(() -> {
      try (var course = new Course(this, batches, label.name(), fit)) {
        return course.run();
      }
    });
  }

  /// Tells the other workers of a failure, so that they need not wait to find out.
  private <T> T withPeers(Supplier<T> work) {
    try {
      return work.get();
    } catch (Throwable e) {
      strategy.peers.abort(String.valueOf(e.getMessage()));
      throw e;
    }
  }

  /// Returns the score on epoch 0 of `batches`, without dropout. Every example counts once.
  public Score evaluate(Dataset<Batch<Row>> batches, Feature<?> label) {
    return withPeers(() -> evaluate(asBegun(batches), label.name(), () -> {}));
  }

  /// Returns data as the release that began this run would have read it, so that held-out rows stay
  /// held out.
  Dataset<Batch<Row>> asBegun(Dataset<Batch<Row>> batches) {
    return begunByFirstRelease ? Datasets.asFirstRelease(batches) : batches;
  }

  Score evaluate(Dataset<Batch<Row>> batches, String label, Runnable betweenBatches) {
    if (batches.cardinality().isInfinite()) {
      throw new IllegalArgumentException("the dataset to evaluate on never ends; call take first");
    }
    ShardPolicy policy = strategy.peers.workers() == 1 ? ShardPolicy.DATA : ShardPolicy.AUTO;
    var data =
        new DistributedDataset<>(strategy, strategy.inputContext().share(batches, policy), false);
    data.requireAgreement(0);
    Score own = Score.NONE;
    try (var stager = new Stager(data.shares.iterator(0), this, label, Map.of(), false)) {
      // The workers keep step, so that none waits long for the last.
      for (boolean more = true; more; betweenBatches.run()) {
        Optional<Stager.Item> item = stager.next();
        if (item.isPresent()) {
          try (Replicas.Staged staged = item.get().staged()) {
            own = own.plus(staged.evaluate());
          }
        }
        more = strategy.peers.sum(item.isPresent() ? 1 : 0)[0] > 0;
      }
    }
    Score score = Score.ofNumbers(strategy.peers.sum(own.numbers()), 0);
    if (score.examples() == 0) {
      throw new DataException("the data to evaluate on has no batches");
    }
    return score;
  }

  /// Returns the model's output for each row of a batch, which needs no label.
  public FloatTensor predict(Batch<Row> batch) {
    return built().predict(Predictor.requireRows(batch));
  }

  /// Returns the model's output for each example, lazily, while this trainer is open.
  public Dataset<FloatTensor> predict(Dataset<Batch<Row>> batches) {
    var _ = built();
    return Predictor.each(batches, this::predict);
  }

  /// Returns copies of the weights in the order and layout of Keras' `get_weights`.
  public List<FloatTensor> weights() {
    return built().weights(0);
  }

  /// Replaces the weights, now or, before the first batch, when they are made. With several
  /// workers, each must give the same.
  public void setWeights(List<FloatTensor> weights) {
    if (replicas == null) {
      givenWeights = List.copyOf(weights);
    } else {
      built().assign(weights);
    }
  }

  /// Returns what the input pipeline did in the last pass of the last `fit`, with its bottleneck.
  public Optional<Statistics> inputStatistics() {
    return Optional.ofNullable(inputStatistics);
  }

  /// Writes a SavedModel to `folder`, in any storage, in place of any that is there. It appears
  /// only when complete. Of several workers only the chief writes.
  ///
  /// Its `serving_default` signature has one input for each feature, named after it: float32,
  /// float64 if its [ModelInput] says so, or string for text. Its one output is called `output`.
  ///
  /// @throws ArithmeticException if a weight is not finite
  public void export(String folder) {
    if (strategy.peers.isChief()) {
      Divergence.requireFinite(weights(), "it is not exported");
      Export.write(built(), DataFile.of(folder));
    }
  }

  String identity() {
    return model.definition.identity() + ", seed " + model.seed;
  }

  Batch<Row> sample() {
    return requireNonNull(sample);
  }

  Replicas built() {
    Replicas ready = replicas;
    if (ready == null) {
      throw new IllegalStateException(
          closed
              ? "the trainer is closed"
              : "the model has no weights yet; call fit or evaluate first");
    }
    return ready;
  }

  /// Makes the weights, if there are none, for some worker's first share. Returns false if none has
  /// one.
  boolean buildFor(@Nullable Share<Row> first, String label) {
    Batch<Row> agreed = replicas != null ? sample : Samples.agreed(first, strategy.peers);
    if (agreed != null) {
      build(agreed, label);
    }
    return agreed != null;
  }

  void build(Batch<Row> zeros, String label) {
    if (replicas != null || closed) {
      return;
    }
    var _ = zeros.get(label);
    sample = zeros;
    replicas = model.definition.start(zeros, label, model.seed, strategy);
    if (givenWeights != null) {
      built().assign(givenWeights);
    }
    if (strategy.peers.workers() > 1) {
      byte[] hash = Fingerprint.ofElements(weights()).orElseThrow().getBytes(UTF_8);
      if (!strategy.peers.allGather(hash).stream()
          .allMatch(theirs -> Arrays.equals(theirs, hash))) {
        throw new DataException("the workers start from different weights");
      }
    }
  }

  /// Frees the weights. It may be called again.
  @Override
  public void close() {
    Replicas open = replicas;
    closed = true;
    replicas = null;
    if (open != null) {
      open.close();
    }
  }
}
