package dev.millrace.engine.tuning;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;

/// The time by which stages are measured and tuned. Tests supply their own.
public interface Clock {
  Clock SYSTEM =
      new Clock() {
        @Override
        public long nanoTime() {
          return System.nanoTime();
        }

        @Override
        @SuppressWarnings("WaitNotInLoop") // The caller loops.
        public boolean await(Condition condition, long nanos) throws InterruptedException {
          return condition.await(nanos, TimeUnit.NANOSECONDS);
        }
      };

  long nanoTime();

  /// Waits until `condition` is signalled, and returns false if `nanos` pass first.
  boolean await(Condition condition, long nanos) throws InterruptedException;
}
