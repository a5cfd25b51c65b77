package dev.millrace.engine.tuning;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;

class FeederSleepTest {
  private static final long MILLISECOND = 1_000_000;

  private final FakeClock clock = new FakeClock();
  private final FeederSleep sleep = new FeederSleep(clock);
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition room = lock.newCondition();

  /// Puts a feeder to sleep, has the consumer take a chunk, and returns whether the consumer had to
  /// wake the feeder.
  private boolean consumerMustWake(long stepMillis, long sinceStepMillis)
      throws InterruptedException {
    clock.waitsRunOut = false;
    clock.advance(stepMillis * MILLISECOND);
    sleep.noteTake();
    clock.advance(sinceStepMillis * MILLISECOND);
    var holdsLock = new CountDownLatch(1);
    Thread feeder =
        Thread.startVirtualThread(() -> {
          lock.lock();
          try {
            holdsLock.countDown();
            sleep.await(room);
          } finally {
            lock.unlock();
          }
        });
    holdsLock.await();
    boolean mustWake;
    lock.lock();
    try {
      mustWake = sleep.noteTake();
      room.signal();
    } finally {
      lock.unlock();
    }
    feeder.join();
    return mustWake;
  }

  @Test
  void behindASlowAndSteadyConsumerTheFeederWakesItself() throws InterruptedException {
    assertThat(List.of(consumerMustWake(8, 1), consumerMustWake(800, 1))).containsOnly(false);
    assertThat(clock.waits).containsExactly(MILLISECOND, 20 * MILLISECOND);
    assertThat(sleep.noteTake()).isTrue();
  }

  @Test
  void aFastOrStalledConsumerWakesTheFeeder() throws InterruptedException {
    assertThat(List.of(consumerMustWake(3, 1), consumerMustWake(8, 25))).containsOnly(true);
    assertThat(clock.waits).isEmpty();
  }
}
