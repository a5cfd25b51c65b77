package dev.millrace.loader.tokens;

import dev.millrace.engine.threads.CpuPool;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/// The threads of one pass, and what it knows of the other ranks' pace.
final class Crew implements AutoCloseable {
  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final long LEAST_PATIENCE_NANOS = 1_000_000_000;

  private final CpuPool pool;
  private final Runnable checkOpen;
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final Set<Slabs.Reader> readers = ConcurrentHashMap.newKeySet();

  // How much of its own work this rank is at, the longest that any has taken, and when any rank
  // last had a result.
  private final AtomicInteger busy = new AtomicInteger();
  private final AtomicLong patience = new AtomicLong(LEAST_PATIENCE_NANOS);
  private volatile long lastNews;
  private volatile boolean isAlone;

  Crew(CpuPool pool, Runnable checkOpen) {
    this.pool = pool;
    this.checkOpen = checkOpen;
  }

  int cores() {
    return pool.threads();
  }

  /// Runs work that may wait.
  <T> Future<T> start(Supplier<T> work) {
    try {
      return threads.submit(work::get);
    } catch (RejectedExecutionException _) {
      throw new CancellationException("the iterator is closed");
    }
  }

  /// Runs tasks that never wait, on all cores.
  void runAll(int count, IntConsumer task) {
    pool.runAll(
        count,
        number -> {
          checkOpen.run();
          task.accept(number);
        });
  }

  /// Returns a stream's reader, which is closed with this crew unless [#drop] has been called.
  Slabs.Reader hold(Slabs.Reader reader) {
    readers.add(reader);
    return reader;
  }

  void drop(Slabs.Reader reader) {
    if (readers.remove(reader)) {
      reader.close();
    }
  }

  /// Does work that the other ranks wait for.
  <T> T own(Supplier<T> work) {
    long began = System.nanoTime();
    busy.incrementAndGet();
    try {
      return work.get();
    } finally {
      lastNews = System.nanoTime();
      patience.accumulateAndGet(lastNews - began, Math::max);
      busy.decrementAndGet();
    }
  }

  /// Waits for another rank's result, about as long as this rank's own have taken. Once one has not
  /// come, it waits no more.
  <T> Optional<T> awaitOthers(Supplier<Optional<T>> look) {
    for (long began = System.nanoTime(); !isAlone; LockSupport.parkNanos(PAUSE.toNanos())) {
      checkOpen.run();
      Optional<T> found = look.get();
      long now = System.nanoTime();
      if (found.isPresent()) {
        lastNews = now;
        return found;
      }
      isAlone =
          Thread.currentThread().isInterrupted()
              || (busy.get() == 0 && Math.min(now - began, now - lastNews) > patience.get());
    }
    return Optional.empty();
  }

  /// Notes that another rank has been ahead of this one.
  void sawOthers() {
    isAlone = false;
  }

  void stop() {
    threads.shutdownNow();
  }

  @Override
  public void close() {
    stop();
    threads.close();
    readers.forEach(this::drop);
  }
}
