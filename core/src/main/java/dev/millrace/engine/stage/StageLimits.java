package dev.millrace.engine.stage;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/// Enforces the limits that a user set for one stage. All copies of that stage in a pass share one
/// of these, as those in each shard of a worker's share do.
public final class StageLimits {
  /// Held during calls to a function that was not declared thread-safe.
  final ReentrantLock sequentialCalls = new ReentrantLock();

  private final Map<Long, AtomicLong> skippedByEpoch = new ConcurrentHashMap<>();
  private @Nullable Semaphore parallelCalls;

  /// Returns the permits for the stage's parallel calls, of which there are `most`.
  public synchronized Semaphore parallelCalls(int most) {
    if (parallelCalls == null) {
      parallelCalls = new Semaphore(most, true);
    }
    return parallelCalls;
  }

  /// Adds to the number of errors that the copies have skipped in one epoch, and returns the total.
  public long addSkipped(long epochKey, long count) {
    return skippedByEpoch.computeIfAbsent(epochKey, _ -> new AtomicLong()).addAndGet(count);
  }
}
