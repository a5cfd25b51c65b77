package dev.millrace.engine.async;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.memory.Allowance;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.tuning.Clock;
import dev.millrace.engine.tuning.FeederSleep;
import dev.millrace.engine.tuning.InFlightLimit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// A cursor that works ahead of its consumer, on other threads. `prefetch`, parallel `map` and
/// parallel `interleave` are all built on it.
///
/// **Order.** One virtual thread, the feeder, asks a [Feed] for jobs. The feed reads the stage's
/// input, so all earlier stages run on that thread. Each job takes a slot at the tail of a queue.
/// Its tasks go to the CPU pool, or to virtual threads if they may block. The consumer takes slots
/// from the head of the queue, so results keep their order. A failure takes a slot too, so it
/// arrives after the results before it.
///
/// **Limits.** The feeder pauses while the queue is at its [InFlightLimit], or the byte budget is
/// spent. An empty queue always has room for one job. So every stage can make progress whatever the
/// others hold, and the budget cannot cause a deadlock. Pool tasks never wait for each other, so a
/// pool of one thread is enough.
///
/// **Unfinished jobs.** A job stops early if its results outgrow what was reserved for them. When
/// its turn comes, a second cursor does the rest of it, and the consumer drains that one first.
///
/// **Closing.** The cursor sets a flag, interrupts its virtual threads, waits for the feeder and
/// the tasks, and frees its memory. Pool threads are never interrupted. A task that has not begun
/// sees the flag and does nothing.
public final class AsyncCursor<T> extends Cursor<T> {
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
    @Nullable Feed<T> rest;

    Slot(Job<T> job) {
      weight = job.weight();
      bytes = job.bytes();
      tasksLeft = new AtomicInteger(job.tasks().size());
    }
  }

  private final Feed<T> feed;
  private final Allowance allowance;
  private final InFlightLimit inFlight;
  private final TaskPolicy policy;
  private final Clock clock;
  private final Runnable stopper = this::stop;
  private final Runnable onReady;
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
  private final AtomicInteger awaitingCore = new AtomicInteger();
  private final AtomicInteger running = new AtomicInteger();
  private volatile boolean stopped;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition room = lock.newCondition();
  private final Condition progress = lock.newCondition();
  private final Deque<Slot<T>> slots = new ArrayDeque<>();
  private final FeederSleep feederSleep;
  private long weight;
  private long lastBytes;
  private int unfinished;
  private boolean feedEnded;

  /// Does the rest of an unfinished job. Only the consumer uses it.
  private @Nullable AsyncCursor<T> overflow;

  /// Whether the in-flight limit, and not the budget, has paused the feeder since the consumer last
  /// waited.
  private boolean heldBack;

  private AsyncCursor(Context context, Feed<T> feed, TaskPolicy policy, Runnable onReady) {
    super(context);
    this.feed = feed;
    this.allowance = context.allowance();
    this.inFlight = policy.inFlight();
    this.policy = policy;
    this.clock = context.settings().clock();
    this.feederSleep = new FeederSleep(clock);
    this.onReady = onReady;
  }

  public static <T> AsyncCursor<T> start(Context context, Feed<T> feed, TaskPolicy policy) {
    return start(context, feed, policy, () -> {});
  }

  /// Starts working. `onReady` is called whenever [#isReady] may have become true.
  public static <T> AsyncCursor<T> start(
      Context context, Feed<T> feed, TaskPolicy policy, Runnable onReady) {
    var cursor = new AsyncCursor<>(context, feed, policy, onReady);
    context.run().stopOnCancel(cursor.stopper);
    cursor.spawn(cursor::feed);
    return cursor;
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
      signal(() -> feedEnded = true);
    }
  }

  private @Nullable Job<T> nextJob() {
    long began = clock.nanoTime();
    try {
      return feed.next();
    } finally {
      context.stage().worked(clock.nanoTime() - began);
    }
  }

  private boolean awaitRoom() {
    lock.lock();
    try {
      while (!stopped && !slots.isEmpty()) {
        boolean affordable = allowance.hasRoom(Math.max(lastBytes, slots.getLast().bytes));
        // One job may have enough tasks to reach the limit alone. A second job is allowed all the
        // same, or the cores would idle between the two.
        if (affordable && (weight < inFlight.current() || (slots.size() == 1 && unfinished == 1))) {
          break;
        }
        heldBack |= affordable;
        feederSleep.await(room);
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
      while (!policy.ordered() && unfinished > 0) {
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
    boolean virtual = policy.mayBlock() || sharesCoresWithFeeders();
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
  /// When elements are cheap, the feeders use as much CPU as the tasks do. Running both on one
  /// scheduler is then faster, since threads of two schedulers keep pre-empting each other. But if
  /// the user set the pool's size, that is a limit, and the tasks stay on the pool.
  private boolean sharesCoresWithFeeders() {
    return context.stage().chunkSizer().isLight() && context.settings().pool().hasAllCores();
  }

  private void work(Slot<T> slot, Job<T> job, Runnable task) {
    Semaphore permits = policy.permits();
    if (permits != null) {
      permits.acquireUninterruptibly();
    }
    awaitingCore.decrementAndGet();
    context.stage().ranAtOnce(running.incrementAndGet());
    long began = clock.nanoTime();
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
    context.stage().worked(clock.nanoTime() - began);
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
        slot.rest = result.failure() == null ? job.rest().apply(result) : null;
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
      if (stopped || feedEnded || !policy.ordered() || deliverable() != null) {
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
      if (policy.ordered()) {
        break;
      }
    }
    return null;
  }

  @Override
  public boolean isReady() {
    if (overflow != null) {
      return false;
    }
    lock.lock();
    try {
      return stopped || deliverable() != null || (feedEnded && slots.isEmpty());
    } finally {
      lock.unlock();
    }
  }

  @Override
  protected @Nullable Chunk<T> pull() {
    if (overflow != null) {
      Chunk<T> more = overflow.next();
      if (more != null) {
        return more;
      }
      overflow.close();
      overflow = null;
    }
    Slot<T> slot = take();
    if (slot != null && slot.rest != null) {
      overflow = start(context, slot.rest, policy);
    }
    return slot == null ? null : slot.result;
  }

  private @Nullable Slot<T> take() {
    lock.lock();
    try {
      while (!stopped) {
        Slot<T> slot = deliverable();
        if (slot != null) {
          slots.remove(slot);
          weight -= slot.weight;
          allowance.charge(-slot.bytes);
          if (feederSleep.noteTake() || deliverable() == null) {
            room.signal();
          }
          return slot;
        }
        if (feedEnded && slots.isEmpty()) {
          return null;
        }
        awaitResult();
      }
      throw new CancellationException("the iterator is closed");
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while waiting for input");
    } finally {
      lock.unlock();
    }
  }

  /// Waits for a job to finish, and raises the in-flight limit if that would shorten such waits.
  @SuppressWarnings("WaitNotInLoop") // The caller loops.
  private void awaitResult() throws InterruptedException {
    heldBack &= inFlight.current() * lastBytes < policy.mostBytes();
    boolean limitedByQueue = heldBack && awaitingCore.get() == 0;
    // If more tasks are running than there are cores, then they are blocked. The queued ones will
    // soon start too, so look again shortly.
    boolean tasksBlock = running.get() > context.settings().pool().threads();
    boolean tasksStarting = heldBack && !limitedByQueue && inFlight.canRise() && tasksBlock;
    heldBack = tasksStarting;
    long began = clock.nanoTime();
    if (tasksStarting) {
      var _ = clock.await(progress, InFlightLimit.PATIENCE_NANOS / 4);
    } else if (!limitedByQueue) {
      progress.await();
    } else if (tasksBlock || waitsLong()) {
      inFlight.raise();
      room.signal();
    }
    context.stage().waited(clock.nanoTime() - began);
  }

  /// Returns whether no result comes for a while. A short wait may only mean that the cores are
  /// shared, which more work in flight would not fix.
  private boolean waitsLong() throws InterruptedException {
    return !clock.await(progress, InFlightLimit.PATIENCE_NANOS) && deliverable() == null;
  }

  /// Tells this stage's threads to stop, and returns without waiting for them. Any thread may call
  /// it.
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
    if (overflow != null) {
      overflow.close();
    }
    lock.lock();
    try {
      while (!feedEnded || unfinished > 0) {
        progress.awaitUninterruptibly();
      }
      slots.forEach(slot -> allowance.charge(-slot.bytes));
      slots.clear();
    } finally {
      lock.unlock();
    }
    feed.close();
    context.run().removeStopper(stopper);
  }
}
