package dev.millrace.engine.tuning;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;

/// A clock that moves only when it is told to.
public final class FakeClock implements Clock {
  private final AtomicLong now = new AtomicLong();

  /// The length of each timed wait so far.
  public final List<Long> waits = new CopyOnWriteArrayList<>();

  /// Whether a timed wait runs out at once. Otherwise it lasts until it is signalled.
  public volatile boolean waitsRunOut = true;

  public void advance(long nanos) {
    now.addAndGet(nanos);
  }

  @Override
  public long nanoTime() {
    return now.get();
  }

  @Override
  @SuppressWarnings("WaitNotInLoop")
  public boolean await(Condition condition, long nanos) throws InterruptedException {
    waits.add(nanos);
    if (waitsRunOut) {
      advance(nanos);
      // A real wait lets go of the lock, so this one does too.
      var _ = condition.awaitNanos(1000);
      return false;
    }
    condition.await();
    return true;
  }
}
