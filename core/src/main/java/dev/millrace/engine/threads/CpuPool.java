package dev.millrace.engine.threads;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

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
}
