package dev.millrace.python;

import java.time.Duration;

/// Has the whole heap collected now and then, so that a long run's memory stays level. The
/// launcher's flags make that a concurrent collection.
///
/// Each pass leaves a little garbage in the old generation, and G1 adds a region whenever its
/// pauses take over about 1% of the time. Only a marking undoes either, and a pipeline whose
/// garbage dies young may go for hours without one.
final class HeapSweeper {
  private static final Duration LEAST_REST = Duration.ofSeconds(10);

  /// A large heap takes longer, and is swept less often.
  private static final int REST_FOR_EACH_SWEEP = 100;

  private HeapSweeper() {}

  static void start() {
    Thread.ofPlatform().daemon().name("millrace-sweeper").start(HeapSweeper::run);
  }

  private static void run() {
    Duration took = Duration.ZERO;
    try {
      while (true) {
        Thread.sleep(LEAST_REST.plus(took.multipliedBy(REST_FOR_EACH_SWEEP)));
        long began = System.nanoTime();
        System.gc();
        took = Duration.ofNanos(System.nanoTime() - began);
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }
}
