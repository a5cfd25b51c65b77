package dev.millrace.engine.threads;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;

/// The threads that compute. Their tasks never wait for another task, and they are never
/// interrupted. Idle threads end, so an unused pool costs nothing.
public final class CpuPool implements Executor {
  private static final int CORES = Runtime.getRuntime().availableProcessors();

  public static final CpuPool SHARED =
      new CpuPool(Math.max(1, Integer.getInteger("millrace.threads", CORES)));

  private final ThreadPoolExecutor executor;

  public CpuPool(int threads) {
    ThreadFactory factory =
        Thread.ofPlatform()
            .name("millrace-cpu-", 0)
            .daemon()
            .inheritInheritableThreadLocals(false)
            .factory();
    executor =
        new ThreadPoolExecutor(
            threads, threads, 30, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), factory);
    executor.allowCoreThreadTimeOut(true);
  }

  public int threads() {
    return executor.getCorePoolSize();
  }

  public boolean hasAllCores() {
    return threads() == CORES;
  }

  @Override
  public void execute(Runnable task) {
    executor.execute(task);
  }

  /// Runs the tasks numbered below `count`, and returns when all have run. The caller does them,
  /// with the help of those threads that are free, so it never waits for a task to begin.
  public void runAll(int count, IntConsumer task) {
    var taken = new AtomicInteger();
    var done = new Semaphore(0);
    var failure = new AtomicReference<Throwable>();
    Runnable takeAll =
        () -> {
          for (int next; (next = taken.getAndIncrement()) < count; done.release()) {
            try {
              task.accept(next);
            } catch (RuntimeException | Error e) {
              failure.compareAndSet(null, e);
            }
          }
        };
    for (int helper = 1; helper < Math.min(count, threads()); helper++) {
      execute(takeAll);
    }
    takeAll.run();
    done.acquireUninterruptibly(count);
    Throwable thrown = failure.get();
    if (thrown != null) {
      throw Futures.unchecked(thrown);
    }
  }
}
