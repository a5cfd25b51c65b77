package dev.millrace.engine;

import dev.millrace.columns.Raw;
import dev.millrace.tensor.Batch;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/// What the cursors of one iteration share.
public final class Run {
  final Settings settings;
  final Budget budget;
  final AtomicInteger openCursors = new AtomicInteger();
  final LongAdder skipped = new LongAdder();
  private final Set<Ahead<?>> active = ConcurrentHashMap.newKeySet();
  private volatile boolean cancelled;
  private volatile boolean rowOrigins;
  volatile @Nullable String refusedBy;

  Run(Settings settings) {
    this.settings = settings;
    this.budget = new Budget(settings.budget());
  }

  /// Throws if the run has been closed. Every loop that may go on for long calls this.
  public void checkOpen() {
    if (cancelled) {
      throw new CancellationException("the iterator is closed");
    }
  }

  /// Flags the run, and wakes all that wait in it.
  void cancel() {
    cancelled = true;
    active.forEach(Ahead::stop);
  }

  void started(Ahead<?> ahead) {
    active.add(ahead);
    if (cancelled) {
      ahead.stop();
    }
  }

  void ended(Ahead<?> ahead) {
    active.remove(ahead);
  }

  /// Returns whether nothing is left open or charged to the budget.
  public boolean isClean() {
    return openCursors.get() == 0 && active.isEmpty() && budget.used() == 0;
  }

  /// Says that `stage`, which has been opened, makes this run's positions meaningless.
  public void refuseResume(String stage) {
    refusedBy = stage;
  }

  public void countSkipped() {
    skipped.increment();
  }

  /// Makes batches remember where each of their rows came from, so that a trainer can name a bad
  /// one.
  public void keepRowOrigins() {
    rowOrigins = true;
  }

  /// Returns `batch`, which was just made of the elements of `chunk` from `first`, with their
  /// origins if those are kept.
  public <T> Batch<T> withOrigins(Batch<T> batch, Chunk<?> chunk, int first) {
    if (rowOrigins) {
      Raw.setOrigins(batch, chunk.origins(first));
    }
    return batch;
  }
}
