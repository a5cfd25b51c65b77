package dev.millrace.engine.async;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Iteration;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.plan.Settings;
import dev.millrace.engine.threads.CpuPool;
import dev.millrace.engine.threads.Futures;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.engine.tuning.FakeClock;
import dev.millrace.engine.tuning.InFlightLimit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/// Tests the queue and the tuner on jobs that finish only when the test says so.
class AsyncCursorTest {
  private static final int JOBS = 12;
  private static final long JOB_BYTES = 1000;

  private final FakeClock clock = new FakeClock();
  private final List<CompletableFuture<Long>> results =
      Stream.generate(CompletableFuture<Long>::new).limit(JOBS).toList();
  private final AtomicInteger asked = new AtomicInteger();
  private final AtomicBoolean feedClosed = new AtomicBoolean();
  private volatile Thread feeder;
  private AsyncCursor<Long> cursor;
  private Iteration<Long> pass;

  private void start(InFlightLimit limit, boolean ordered, long budget) {
    var feed =
        new AsyncCursor.Feed<Long>() {
          @Override
          public Job<Long> next() {
            feeder = Thread.currentThread();
            int number = asked.getAndIncrement();
            return number >= JOBS
                ? null
                : Job.of(
                    () -> {
                      var chunk = new Chunk<Long>(1);
                      chunk.add(
                          Futures.await(results.get(number), "waiting for the test"),
                          Source.MEMORY,
                          number,
                          0,
                          0);
                      return chunk;
                    },
                    JOB_BYTES);
          }

          @Override
          public void close() {
            feedClosed.set(true);
          }
        };
    var opened = new CompletableFuture<AsyncCursor<Long>>();
    Plan<Long> plan =
        new Plan<>() {
          @Override
          public Cursor<Long> open(Context context, Position from) {
            opened.complete(
                AsyncCursor.start(context, feed, new TaskPolicy(true, null, ordered, limit)));
            // The pass gets one element at once, and the test then reads the cursor itself.
            return new Producer<>(context, from) {
              {
                own(opened.join());
              }

              @Override
              protected boolean fill(Chunk<Long> out) {
                out.add(0L, Source.MEMORY, 0, 0, 0);
                return true;
              }
            };
          }

          @Override
          public Traits traits() {
            return new Traits(
                Output.FROM_MEMORY,
                Randomness.NONE,
                Sharding.NONE,
                Origins.UNTRACKED,
                Effects.POSSIBLE);
          }

          @Override
          public String id() {
            return "test";
          }
        };
    pass =
        new Iteration<>(
            plan, new Settings(0, budget, new CpuPool(64), 4096, false, clock), 0, Position.START);
    pass.next();
    cursor = opened.join();
  }

  @AfterEach
  void closingEndsBlockedJobsAndFreesEverything() {
    pass.close();
    assertThat(feedClosed).isTrue();
    assertThat(pass.run().isClean()).isTrue();
  }

  private static void until(BooleanSupplier condition) {
    for (int i = 0; i < 30_000 && !condition.getAsBoolean(); i++) {
      LockSupport.parkNanos(1_000_000);
    }
    assertThat(condition.getAsBoolean()).isTrue();
  }

  /// Waits until the feeder has paused and all its jobs have begun, and checks how many it has
  /// made.
  private void assertPausesAfter(int jobs) {
    until(() ->
        asked.get() >= jobs
            && results.get(jobs - 1).getNumberOfDependents() > 0
            && feeder.getState() == Thread.State.WAITING);
    assertThat(asked).hasValue(jobs);
  }

  private void finish(int job) {
    results.get(job).complete((long) job);
  }

  private long take() {
    return cursor.next().get(0);
  }

  @Test
  void resultsAndAFailureKeepTheOrderOfTheirJobs() {
    start(InFlightLimit.fixed(4), true, 1 << 20);
    assertPausesAfter(4);
    results.get(2).completeExceptionally(new ArithmeticException());
    finish(3);
    finish(1);
    assertThat(cursor.isReady()).isFalse();
    finish(0);
    assertThat(List.of(take(), take())).containsExactly(0L, 1L);
    assertThatThrownBy(this::take).isInstanceOf(ArithmeticException.class);
  }

  @Test
  void withoutOrderAResultComesAsSoonAsItIsReady() {
    start(InFlightLimit.fixed(4), false, 1 << 20);
    finish(3);
    assertThat(take()).isEqualTo(3);
  }

  @Test
  void takingAResultMakesRoomForOneMoreJob() {
    start(InFlightLimit.fixed(3), true, 1 << 20);
    assertPausesAfter(3);
    finish(0);
    until(cursor::isReady);
    take();
    assertPausesAfter(4);
  }

  @Test
  void aSpentBudgetAllowsOneJobAtATimeAndNeverRaisesTheLimit() {
    InFlightLimit limit = InFlightLimit.tuned(4, 16);
    start(limit, true, JOB_BYTES - 1);
    for (int job = 0; job < 3; job++) {
      assertPausesAfter(job + 1);
      finish(job);
      until(cursor::isReady);
      assertThat(take()).isEqualTo(job);
    }
    assertThat(limit.current()).isEqualTo(4);
  }

  @Test
  void aLongWaitBehindTheLimitDoublesItUpToItsMost() {
    InFlightLimit limit = InFlightLimit.tuned(2, 3);
    start(limit, true, 1 << 20);
    assertPausesAfter(2);
    CompletableFuture<Long> taken =
        CompletableFuture.supplyAsync(this::take, Thread::startVirtualThread);
    assertPausesAfter(3);
    assertThat(limit.current()).isEqualTo(3);
    assertThat(clock.waits).startsWith(InFlightLimit.PATIENCE_NANOS);
    finish(0);
    assertThat(taken.join()).isZero();
  }

  @Test
  void aShortWaitLeavesTheLimitAlone() {
    clock.waitsRunOut = false;
    InFlightLimit limit = InFlightLimit.tuned(2, 16);
    start(limit, true, 1 << 20);
    assertPausesAfter(2);
    CompletableFuture<Long> taken =
        CompletableFuture.supplyAsync(this::take, Thread::startVirtualThread);
    until(() -> !clock.waits.isEmpty());
    finish(0);
    assertThat(taken.join()).isZero();
    assertThat(limit.current()).isEqualTo(2);
  }
}
