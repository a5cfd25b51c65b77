package dev.millrace.train;

import dev.millrace.DatasetIterator;
import dev.millrace.InputCheckpoint;
import dev.millrace.Share;
import dev.millrace.Statistics;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/// Reads one pass, and copies each share into TensorFlow while the one before it computes.
final class Stager implements AutoCloseable {
  /// A share, and the input's position after it if that is kept.
  record Item(Replicas.Staged staged, Batch<Row> batch, @Nullable InputCheckpoint after) {}

  private final DatasetIterator<Share<Row>> pass;
  private final Trainer trainer;
  private final String label;
  private final Map<Integer, Double> classWeights;
  private final boolean positions;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().daemon().name("millrace-stager").factory());
  private @Nullable Future<Optional<Item>> pending;
  private boolean begun;

  Stager(
      DatasetIterator<Share<Row>> pass,
      Trainer trainer,
      String label,
      Map<Integer, Double> classWeights,
      boolean positions) {
    this.pass = pass;
    this.trainer = trainer;
    this.label = label;
    this.classWeights = classWeights;
    this.positions = positions;
  }

  /// Returns this worker's next share, or empty at its end. The first call builds the model, with
  /// all workers, if it has no weights yet.
  Optional<Item> next() {
    Optional<Item> item = Optional.empty();
    if (!begun) {
      begun = true;
      Share<Row> first = pass.hasNext() ? pass.next() : null;
      item = trainer.buildFor(first, label) && first != null ? Optional.of(stage(first)) : item;
    } else if (pending != null) {
      item = Together.await(pending);
    }
    pending =
        item.isEmpty()
            ? null
            : thread.submit(
                () -> pass.hasNext() ? Optional.of(stage(pass.next())) : Optional.empty());
    return item;
  }

  private Item stage(Share<Row> share) {
    InputCheckpoint after = positions ? pass.checkpoint() : null;
    return new Item(trainer.built().stage(share, label, classWeights), share.batch(), after);
  }

  /// Returns the share of a worker whose data has ended before the others'.
  Item idle() {
    Batch<Row> none = Batch.of(List.of());
    return new Item(trainer.built().stage(Share.of(none), label, classWeights), none, null);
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
