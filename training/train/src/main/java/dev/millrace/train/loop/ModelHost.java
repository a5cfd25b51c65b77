package dev.millrace.train.loop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.Share;
import dev.millrace.error.DataException;
import dev.millrace.stored.Fingerprint;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.cluster.Placement;
import dev.millrace.train.engine.Engine;
import dev.millrace.train.engine.Labelling;
import dev.millrace.train.engine.ModelDefinition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Holds a model's [Engine], which can start only once a first batch has shown the features'
/// shapes.
public final class ModelHost implements AutoCloseable {
  private final ModelDefinition definition;
  private final long seed;
  private final Placement placement;
  private volatile @Nullable Engine engine;
  private @Nullable Batch<Row> sample;
  private @Nullable List<FloatTensor> givenWeights;
  private boolean closed;

  public ModelHost(ModelDefinition definition, long seed, Placement placement) {
    this.definition = definition;
    this.seed = seed;
    this.placement = placement;
  }

  public Placement placement() {
    return placement;
  }

  /// Identifies the model and its seed, for a checkpoint.
  String id() {
    return definition.id() + ", seed " + seed;
  }

  /// Returns the row of zeros from which the engine was started.
  public Batch<Row> sample() {
    return requireNonNull(sample);
  }

  public Engine engine() {
    Engine started = engine;
    if (started == null) {
      throw new IllegalStateException(
          closed
              ? "the trainer is closed"
              : "the model has no weights yet; call fit or evaluate first");
    }
    return started;
  }

  public List<FloatTensor> weights() {
    return engine().weights(0);
  }

  /// Replaces the weights now or, if the engine has not started, when it does.
  public void setWeights(List<FloatTensor> weights) {
    if (engine == null) {
      givenWeights = List.copyOf(weights);
    } else {
      engine().assign(weights);
    }
  }

  /// Starts the engine, unless it is running, from the first share of whichever worker has one.
  /// Every worker calls this. Returns false if none has a share.
  boolean startFor(@Nullable Share<Row> first, Labelling labelling) {
    Batch<Row> agreed =
        engine != null
            ? sample
            : SampleRow.agreed(first, definition::takesAnyLength, placement.peers());
    if (agreed != null) {
      start(agreed, labelling);
    }
    return agreed != null;
  }

  /// Starts the engine for rows like `zeros`, unless it is running.
  void start(Batch<Row> zeros, Labelling labelling) {
    if (engine != null || closed) {
      return;
    }
    var _ = zeros.get(labelling.label()); // Fails with a clear message if there is no such feature.
    sample = zeros;
    engine = definition.start(zeros, labelling, seed, placement);
    if (givenWeights != null) {
      engine().assign(givenWeights);
    }
    Peers peers = placement.peers();
    if (peers.workers() > 1
        && !peers.allEqual(Fingerprint.ofElements(weights()).orElseThrow().getBytes(UTF_8))) {
      throw new DataException("the workers start from different weights");
    }
  }

  @Override
  public void close() {
    Engine started = engine;
    closed = true;
    engine = null;
    if (started != null) {
      started.close();
    }
  }
}
