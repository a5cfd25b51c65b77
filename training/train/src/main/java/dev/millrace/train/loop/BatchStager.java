package dev.millrace.train.loop;

import dev.millrace.DatasetIterator;
import dev.millrace.InputCheckpoint;
import dev.millrace.Share;
import dev.millrace.Statistics;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.train.engine.Engine;
import dev.millrace.train.engine.Labelling;
import dev.millrace.train.engine.ReplicaThreads;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/// Reads one pass. While the model computes on one share, another thread copies the next into
/// TensorFlow's memory.
final class BatchStager implements AutoCloseable {
  /// A share, and the input's position after it if that is kept.
  record Item(Engine.StagedShare staged, Batch<Row> batch, @Nullable InputCheckpoint after) {}

  private final DatasetIterator<Share<Row>> pass;
  private final ModelHost model;
  private final Labelling labelling;
  private final boolean keepsPositions;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().daemon().name("millrace-stager").factory());
  private @Nullable Future<Optional<Item>> pending;
  private boolean begun;

  BatchStager(
      DatasetIterator<Share<Row>> pass,
      ModelHost model,
      Labelling labelling,
      boolean keepsPositions) {
    this.pass = pass;
    this.model = model;
    this.labelling = labelling;
    this.keepsPositions = keepsPositions;
  }

  /// Returns this worker's next share, or empty at its end. The first call builds the model, with
  /// all workers, if it has no weights yet.
  Optional<Item> next() {
    Optional<Item> item = Optional.empty();
    if (!begun) {
      begun = true;
      Share<Row> first = pass.hasNext() ? pass.next() : null;
      item = model.startFor(first, labelling) && first != null ? Optional.of(stage(first)) : item;
    } else if (pending != null) {
      item = ReplicaThreads.await(pending);
    }
    pending =
        item.isEmpty()
            ? null
            : thread.submit(
                () -> pass.hasNext() ? Optional.of(stage(pass.next())) : Optional.empty());
    return item;
  }

  private Item stage(Share<Row> share) {
    InputCheckpoint after = keepsPositions ? pass.checkpoint() : null;
    return new Item(model.engine().stage(share, labelling), share.batch(), after);
  }

  /// Returns the share of a worker whose data has ended before the others'.
  Item idle() {
    Batch<Row> none = Batch.of(List.of());
    return new Item(model.engine().stage(Share.of(none), labelling), none, null);
  }

  Statistics statistics() {
    return pass.statistics();
  }

  @Override
  public void close() {
    pass.close();
    thread.close();
    if (pending != null && pending.state() == Future.State.SUCCESS) {
      pending.resultNow().ifPresent(item -> item.staged.close());
    }
    pending = null;
  }
}
