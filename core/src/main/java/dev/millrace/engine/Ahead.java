package dev.millrace.engine;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// Works ahead of its consumer. `prefetch`, parallel `map` and parallel `interleave` are all made
/// of it.
///
/// A virtual thread, the feeder, asks a [Feed] for jobs. The feed pulls the upstream cursor, so
/// everything upstream runs and waits on that thread. Each job takes a slot at the tail of a queue,
/// and its tasks go to the CPU pool, or to virtual threads of their own if they may block. The
/// consumer takes slots from the head. So results keep their order, and a failure, which is a slot
/// like any other, comes after all that was before it.
///
/// The feeder stops while the slots outweigh the [Width] or the byte budget is spent. An empty
/// queue always has room, so every stage can move whatever the others hold, and no budget
/// deadlocks. Pool tasks take only this object's lock, and only briefly, so a pool of one thread is
/// enough.
///
/// Closing goes: flag, interrupt the virtual threads, wait for the feeder and the tasks, free. Pool
/// threads are never interrupted; a task that has not begun sees the flag and does nothing.
public final class Ahead<T> extends Cursor<T> {
  /// Makes the jobs. Only the feeder calls it, and it is closed after the feeder has ended.
  public interface Feed<T> extends AutoCloseable {
    /// Returns the next job, or null at the end.
    @Nullable Job<T> next();

    @Override
    void close();
  }

  private static final ThreadFactory VIRTUAL = Thread.ofVirtual().name("millrace-io").factory();

  private static final class Slot<T> {
    final int weight;
    final AtomicInteger tasksLeft;
    long bytes;
    volatile @Nullable Throwable crash;
    @Nullable Chunk<T> result;

    Slot(Job<T> job) {
      weight = job.weight();
      bytes = job.bytes();
      tasksLeft = new AtomicInteger(job.tasks().size());
    }
  }

  private final Feed<T> feed;
  private final Allowance allowance;
  private final Width width;
  private final Workers workers;
  private final Runnable onReady;
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
  private final AtomicInteger awaitingCore = new AtomicInteger();
  private final AtomicInteger running = new AtomicInteger();
  private volatile boolean stopped;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition room = lock.newCondition();
  private final Condition progress = lock.newCondition();
  private final Deque<Slot<T>> slots = new ArrayDeque<>();
  private final Rhythm rhythm = new Rhythm();
  private long weight;
  private long lastBytes;
  private int unfinished;
  private boolean fed;
  private boolean heldBack;

  private Ahead(Context context, Feed<T> feed, Width width, Workers workers, Runnable onReady) {
    super(context);
    this.feed = feed;
    this.allowance = Allowance.of(context);
    this.width = width;
    this.workers = workers;
    this.onReady = onReady;
  }

  public static <T> Ahead<T> start(Context context, Feed<T> feed, Width width, Workers workers) {
    return start(context, feed, width, workers, () -> {});
  }

  /// Starts working. `onReady` is called whenever [#isReady] may have become true.
  public static <T> Ahead<T> start(
      Context context, Feed<T> feed, Width width, Workers workers, Runnable onReady) {
    var ahead = new Ahead<>(context, feed, width, workers, onReady);
    context.run().started(ahead);
    ahead.spawn(ahead::feed);
    return ahead;
  }

  /// Returns the feed that makes a job of each slice that `job` takes from `input`.
  public static <A, B> Feed<B> feed(Input<A> input, Function<Input<A>, Job<B>> job) {
    return new Feed<>() {
      @Override
      public @Nullable Job<B> next() {
        return input.advance() ? job.apply(input) : null;
      }

      @Override
      public void close() {
        input.close();
      }
    };
  }

  private void spawn(Runnable work) {
    Thread thread =
        VIRTUAL.newThread(() -> {
          try {
            work.run();
          } finally {
            threads.remove(Thread.currentThread());
          }
        });
    threads.add(thread);
    thread.start();
  }

  private void feed() {
    try {
      for (Job<T> job; awaitRoom() && (job = nextJob()) != null; ) {
        submit(job);
      }
    } catch (Throwable e) {
      awaitJobs();
      submit(Job.ready(new Chunk<T>(0).failAt(0, e), 1));
    } finally {
      signal(() -> fed = true);
    }
  }

  private @Nullable Job<T> nextJob() {
    long began = System.nanoTime();
    try {
      return feed.next();
    } finally {
      context.stage().busyNanos.add(System.nanoTime() - began);
    }
  }

  private boolean awaitRoom() {
    lock.lock();
    try {
      while (!stopped && !slots.isEmpty()) {
        boolean affordable = allowance.hasRoom(lastBytes);
        // A second job always fits beside one of many tasks, or the cores would idle between them.
        if (affordable && (weight < width.limit() || (slots.size() == 1 && unfinished == 1))) {
          break;
        }
        heldBack |= affordable;
        rhythm.await(room);
      }
      return !stopped;
    } finally {
      lock.unlock();
    }
  }

  /// Keeps an upstream failure from overtaking earlier results when order is not kept.
  private void awaitJobs() {
    lock.lock();
    try {
      while (!workers.ordered() && unfinished > 0) {
        progress.awaitUninterruptibly();
      }
    } finally {
      lock.unlock();
    }
  }

  private void submit(Job<T> job) {
    var slot = new Slot<>(job);
    allowance.charge(slot.bytes);
    lock.lock();
    try {
      slots.addLast(slot);
      weight += slot.weight;
      unfinished++;
    } finally {
      lock.unlock();
    }
    if (job.tasks().isEmpty()) {
      finish(slot, job.result().get(), slot.bytes);
    }
    awaitingCore.addAndGet(job.tasks().size());
    boolean virtual = workers.mayBlock() || sharesCoresWithFeeders();
    for (Runnable task : job.tasks()) {
      if (virtual) {
        spawn(() -> work(slot, job, task));
      } else {
        context.settings().pool().execute(() -> work(slot, job, task));
      }
    }
  }

  /// Returns whether tasks that never wait should run on virtual threads all the same.
  ///
  /// With light elements the feeders need as much of the cores as the tasks do. One scheduler then
  /// beats two, whose threads would keep pre-empting each other and moving between cores. A pool
  /// that was given another size is a limit, and is kept to.
  private boolean sharesCoresWithFeeders() {
    return context.stage().pace().isLight() && context.settings().pool().hasAllCores();
  }

  private void work(Slot<T> slot, Job<T> job, Runnable task) {
    Semaphore permits = workers.permits();
    if (permits != null) {
      permits.acquireUninterruptibly();
    }
    awaitingCore.decrementAndGet();
    context.stage().ranAtOnce(running.incrementAndGet());
    long began = System.nanoTime();
    try {
      if (!stopped) {
        task.run();
      }
    } catch (Throwable e) {
      slot.crash = e;
    }
    if (slot.tasksLeft.decrementAndGet() == 0) {
      complete(slot, job);
    }
    context.stage().busyNanos.add(System.nanoTime() - began);
    running.decrementAndGet();
    if (permits != null) {
      permits.release();
    }
  }

  private void complete(Slot<T> slot, Job<T> job) {
    Chunk<T> result = new Chunk<>(0);
    long bytes = 0;
    try {
      Throwable crash = slot.crash;
      if (crash != null) {
        result.failAt(0, crash);
      } else if (!stopped) {
        result = job.result().get();
        bytes = result.bytes();
      }
    } catch (Throwable e) {
      result = new Chunk<T>(0).failAt(0, e);
    }
    finish(slot, result, bytes);
  }

  private void finish(Slot<T> slot, Chunk<T> result, long bytes) {
    signal(() -> {
      allowance.charge(bytes - slot.bytes);
      slot.bytes = bytes;
      lastBytes = bytes;
      slot.result = result;
      unfinished--;
    });
  }

  private void signal(Runnable change) {
    lock.lock();
    try {
      change.run();
      if (stopped || fed || !workers.ordered() || deliverable() != null) {
        progress.signalAll();
      }
    } finally {
      lock.unlock();
    }
    onReady.run();
  }

  private @Nullable Slot<T> deliverable() {
    for (Slot<T> slot : slots) {
      if (slot.result != null) {
        return slot;
      }
      if (workers.ordered()) {
        break;
      }
    }
    return null;
  }

  @Override
  public boolean isReady() {
    lock.lock();
    try {
      return stopped || deliverable() != null || (fed && slots.isEmpty());
    } finally {
      lock.unlock();
    }
  }

  @Override
  protected @Nullable Chunk<T> pull() {
    lock.lock();
    try {
      while (!stopped) {
        Slot<T> slot = deliverable();
        if (slot != null) {
          slots.remove(slot);
          weight -= slot.weight;
          allowance.charge(-slot.bytes);
          if (rhythm.take() || deliverable() == null) {
            room.signal();
          }
          return slot.result;
        }
        if (fed && slots.isEmpty()) {
          return null;
        }
        heldBack &= width.limit() * lastBytes < Width.MOST_BYTES;
        boolean limited = heldBack && awaitingCore.get() == 0;
        // More tasks under way than cores are blocked ones, so the rest will soon have begun too.
        boolean blocked = running.get() > context.settings().pool().threads();
        boolean starting = heldBack && !limited && width.canWiden() && blocked;
        heldBack = starting;
        long began = System.nanoTime();
        if (starting) {
          var _ = progress.awaitNanos(Width.PATIENCE_NANOS / 4);
        } else if (!limited) {
          progress.await();
        } else if (blocked || waitsLong()) {
          width.widen();
          room.signal();
        }
        context.stage().waited(System.nanoTime() - began);
      }
      throw new CancellationException("the iterator is closed");
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while waiting for input");
    } finally {
      lock.unlock();
    }
  }

  /// Without tasks that show whether they have a core, a short wait may be just the cores being
  /// shared, which more in flight would not cure.
  @SuppressWarnings("WaitNotInLoop") // The caller loops.
  private boolean waitsLong() throws InterruptedException {
    return !progress.await(Width.PATIENCE_NANOS, TimeUnit.NANOSECONDS) && deliverable() == null;
  }

  /// Flags this stage and interrupts its waiting, without waiting itself. Any thread may call it.
  public void stop() {
    signal(() -> {
      stopped = true;
      room.signal();
    });
    threads.forEach(Thread::interrupt);
  }

  @Override
  protected void release() {
    stop();
    lock.lock();
    try {
      while (!fed || unfinished > 0) {
        progress.awaitUninterruptibly();
      }
      slots.forEach(slot -> allowance.charge(-slot.bytes));
      slots.clear();
    } finally {
      lock.unlock();
    }
    feed.close();
    context.run().ended(this);
  }
}
