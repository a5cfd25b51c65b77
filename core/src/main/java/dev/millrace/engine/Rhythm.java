package dev.millrace.engine;

import java.util.concurrent.locks.Condition;

/// Lets a feeder wake itself when its consumer is slow and steady, as a training loop is.
///
/// With all cores busy, a thread that wakes another often loses its core to it for a time slice.
/// That would cost the consumer milliseconds in each step, although its batch was ready. The lock
/// of the [Ahead] guards it.
final class Rhythm {
  private static final long SLOW_NANOS = 4_000_000;
  private static final long LONGEST_NAP_NANOS = 20_000_000;
  private static final int NAPS_PER_STEP = 8;

  private long lastTake = System.nanoTime();
  private long gap;
  private boolean napping;

  /// Notes that the consumer has taken a chunk, and returns whether it must wake the feeder.
  boolean take() {
    long now = System.nanoTime();
    gap = now - lastTake;
    lastTake = now;
    return !napping;
  }

  /// Waits for `room`: briefly if the consumer is due, and else until it is signalled.
  @SuppressWarnings("WaitNotInLoop") // The caller loops.
  void await(Condition room) {
    if (gap < SLOW_NANOS || System.nanoTime() - lastTake > 3 * gap) {
      room.awaitUninterruptibly();
      return;
    }
    napping = true;
    try {
      var _ = room.awaitNanos(Math.min(LONGEST_NAP_NANOS, gap / NAPS_PER_STEP));
    } catch (InterruptedException _) {
      // Only stopping interrupts a feeder, and the caller sees its flag.
    } finally {
      napping = false;
    }
  }
}
