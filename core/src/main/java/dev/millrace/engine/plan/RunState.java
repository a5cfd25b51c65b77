package dev.millrace.engine.plan;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.memory.Budget;
import dev.millrace.engine.stage.StageLimits;
import dev.millrace.tensor.Batch;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/// What all the cursors of one pass share.
public final class RunState {
  final Settings settings;
  final Budget budget;
  private final long epoch;
  final AtomicInteger openCursors = new AtomicInteger();
  final LongAdder skipped = new LongAdder();
  private final Set<Runnable> stoppers = ConcurrentHashMap.newKeySet();
  private final IdentityHashMap<Object, StageLimits> limits = new IdentityHashMap<>();
  private volatile boolean usedInnerSeed;
  private volatile boolean cancelled;
  private volatile boolean rowOrigins;
  volatile @Nullable String unresumableStage;

  RunState(Settings settings, long epoch) {
    this.epoch = epoch;
    this.settings = settings;
    this.budget = new Budget(settings.budget());
  }

  /// Throws if the pass has been closed. Every loop that may go on for long calls this.
  public void checkOpen() {
    if (cancelled) {
      throw new CancellationException("the iterator is closed");
    }
  }

  /// Returns the number of the pass, from 0.
  public long epoch() {
    return epoch;
  }

  /// Marks the pass as closed, and runs every stopper.
  void cancel() {
    cancelled = true;
    stoppers.forEach(Runnable::run);
  }

  /// Has `stopper` run when the pass is closed, or now if it is closed already.
  public void stopOnCancel(Runnable stopper) {
    stoppers.add(stopper);
    if (cancelled) {
      stopper.run();
    }
  }

  public void removeStopper(Runnable stopper) {
    stoppers.remove(stopper);
  }

  /// Returns the limits that all the copies of one stage share. See [Plan#limitOwner].
  synchronized StageLimits limitsOf(Object owner) {
    return limits.computeIfAbsent(owner, _ -> new StageLimits());
  }

  void noteInnerSeed() {
    usedInnerSeed = true;
  }

  /// Returns whether the pass has opened an inner dataset that has a seed of its own.
  public boolean usedInnerSeed() {
    return usedInnerSeed;
  }

  /// Returns whether nothing is left open or charged to the budget.
  public boolean isClean() {
    return openCursors.get() == 0 && stoppers.isEmpty() && budget.used() == 0;
  }

  /// Records that `stage` cannot be resumed, so that asking for this pass's position throws.
  public void refuseResume(String stage) {
    unresumableStage = stage;
  }

  public void countSkipped() {
    skipped.increment();
  }

  /// Makes batches remember where each of their rows came from, so that a trainer can name a bad
  /// one.
  public void keepRowOrigins() {
    rowOrigins = true;
  }

  public boolean keepsRowOrigins() {
    return rowOrigins;
  }

  /// Returns `batch`, which was just made of the elements of `chunk` from `first`, with their
  /// origins if those are kept.
  public <T> Batch<T> withOrigins(Batch<T> batch, Chunk<?> chunk, int first) {
    return rowOrigins ? batch.withOrigins(chunk.origins(first)) : batch;
  }
}
