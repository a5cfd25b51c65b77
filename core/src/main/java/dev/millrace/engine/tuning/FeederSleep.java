package dev.millrace.engine.tuning;

import java.util.concurrent.locks.Condition;

/// Decides how the thread that fills a queue (the feeder) sleeps while the queue is full.
///
/// Normally the consumer wakes the feeder when it takes a chunk. But when all cores are busy, a
/// thread that wakes another often loses its core for a time slice. A training loop would lose
/// milliseconds in each step that way. So when the consumer is slow and steady, the feeder takes
/// short naps and needs no waking.
///
/// The queue's lock guards this object.
public final class FeederSleep {
  private static final long SLOW_STEP_NANOS = 4_000_000;
  private static final long LONGEST_NAP_NANOS = 20_000_000;
  private static final int NAPS_PER_STEP = 8;

  private final Clock clock;
  private long lastTake;
  private long stepNanos;
  private boolean napping;

  public FeederSleep(Clock clock) {
    this.clock = clock;
    this.lastTake = clock.nanoTime();
  }

  /// Notes that the consumer has taken a chunk, and returns whether it must wake the feeder.
  public boolean noteTake() {
    long now = clock.nanoTime();
    stepNanos = now - lastTake;
    lastTake = now;
    return !napping;
  }

  /// Sleeps until `room` is signalled or, if the consumer is slow and steady, for one nap.
  @SuppressWarnings("WaitNotInLoop") // The caller loops.
  public void await(Condition room) {
    if (stepNanos < SLOW_STEP_NANOS || clock.nanoTime() - lastTake > 3 * stepNanos) {
      room.awaitUninterruptibly();
      return;
    }
    napping = true;
    try {
      var _ = clock.await(room, Math.min(LONGEST_NAP_NANOS, stepNanos / NAPS_PER_STEP));
    } catch (InterruptedException _) {
      // A feeder is interrupted only to stop it, and the caller checks for that.
    } finally {
      napping = false;
    }
  }
}
