package dev.millrace.djl;

import ai.djl.ndarray.NDManager;
import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.InputCheckpoint;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import java.lang.ref.WeakReference;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/// One epoch, in a loop that gives no sign when it is left. Suspending it frees its threads and
/// files. If the loop goes on after all, as an outer one does, it resumes where it was.
final class SuspendablePass {
  private final Dataset<Batch<Row>> batches;
  private final NDManager manager;
  private final String id = UUID.randomUUID().toString();
  private final Thread owner = Thread.currentThread();
  private DatasetIterator<Batch<Row>> pass;
  private @Nullable InputCheckpoint suspendedAt;
  private boolean ended;

  SuspendablePass(Dataset<Batch<Row>> batches, NDManager manager) {
    this.batches = batches;
    this.manager = manager;
    this.pass = attached(batches.iterator());
  }

  /// The manager holds the pass weakly, so that an abandoned one can still be collected.
  private DatasetIterator<Batch<Row>> attached(DatasetIterator<Batch<Row>> opened) {
    var reference = new WeakReference<>(opened);
    manager.attachInternal(
        id, () -> Optional.ofNullable(reference.get()).ifPresent(DatasetIterator::close));
    return opened;
  }

  boolean hasNext() {
    if (suspendedAt != null) {
      pass = attached(batches.iterator(0));
      pass.restore(suspendedAt);
      suspendedAt = null;
    }
    ended = !pass.hasNext();
    if (ended) {
      manager.detachInternal(id);
    }
    return !ended;
  }

  Batch<Row> next() {
    var _ = hasNext();
    return pass.next();
  }

  /// Does nothing on another thread than the loop's own, which may still be at work.
  void suspend() {
    if (!owner.equals(Thread.currentThread()) || ended || suspendedAt != null) {
      return;
    }
    try {
      suspendedAt = pass.checkpoint();
    } catch (IllegalStateException _) {
      return; // It has been closed, or could not resume.
    }
    pass.close();
    manager.detachInternal(id);
  }
}
