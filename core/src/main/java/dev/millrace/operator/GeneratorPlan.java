package dev.millrace.operator;

import dev.millrace.engine.async.AsyncCursor;
import dev.millrace.engine.async.Job;
import dev.millrace.engine.async.TaskPolicy;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Failures;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.StageName;
import dev.millrace.engine.stage.StageState;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.engine.tuning.ChunkSizer;
import dev.millrace.engine.tuning.InFlightLimit;
import dev.millrace.error.Origin;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A source that reads a user's stream, which may block at any element. Resuming replays it from
/// its start. A stream that can be read only once cannot be resumed.
///
/// A virtual thread runs the iterator and publishes into a ring without locks. The cursor takes
/// whatever is there, so an element that is ready never waits for the next one.
///
/// @param opener gives the elements of one pass; the stream is closed afterwards
public record GeneratorPlan<T>(
    Supplier<? extends Stream<? extends T>> opener, boolean oneShot, StageName name)
    implements Plan<T> {
  @Override
  public String id() {
    return name.id();
  }

  @Override
  public String describe() {
    return name.label();
  }

  @Override
  public Optional<String> fingerprint() {
    return Optional.empty();
  }

  @Override
  public Optional<String> speedAdvice(StageState measured) {
    return Optional.of(
        "It makes one element at a time; move its work into a map with AUTOTUNE after it.");
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.FROM_MEMORY, Randomness.NONE, Sharding.NONE, Origins.UNTRACKED, Effects.POSSIBLE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    if (oneShot) {
      context.run().refuseResume(describe());
    }
    var feed = new Generator<>(context, this, from);
    Thread.ofVirtual().name("millrace-generator").start(feed::generate);
    return AsyncCursor.start(context, feed, TaskPolicy.queueOnly(InFlightLimit.fixed(1)));
  }

  private static final class Generator<T> implements AsyncCursor.Feed<T> {
    private static final int RING = 1024;

    private final Context context;
    private final GeneratorPlan<T> plan;
    private final long skip;
    private final Object[] ring = new Object[RING];
    private final CountDownLatch ended = new CountDownLatch(1);
    private volatile long written;
    private volatile long taken;
    private volatile int room = 1;
    private volatile boolean closed;
    private volatile @Nullable Thread producer;
    private volatile @Nullable Thread waiting;
    private volatile @Nullable Throwable failure;

    Generator(Context context, GeneratorPlan<T> plan, Position from) {
      this.context = context;
      this.plan = plan;
      this.skip = from.skip();
    }

    void generate() {
      producer = Thread.currentThread();
      try (Stream<? extends T> stream = plan.opener.get()) {
        awaitRoom();
        // The stream pushes its elements. Its iterator would run all of a flatMap's inner stream
        // for the first one.
        stream.sequential().skip(skip).forEachOrdered(this::publish);
      } catch (CancellationException | Error e) {
        failure = e;
      } catch (Throwable e) {
        failure = Failures.locate(e, Origin.ofElement(skip + written), plan.describe());
      } finally {
        ended.countDown();
        wake();
      }
    }

    private void publish(@Nullable T element) {
      long count = written;
      ring[(int) (count % RING)] = Failures.nonNull(element);
      written = count + 1;
      wake();
      awaitRoom();
    }

    private void awaitRoom() {
      while (!closed && written - taken >= room) {
        LockSupport.park(this);
      }
      if (closed) {
        throw new CancellationException("the iterator is closed");
      }
    }

    private void wake() {
      Thread consumer = waiting;
      if (consumer != null) {
        waiting = null;
        LockSupport.unpark(consumer);
      }
    }

    @Override
    public @Nullable Job<T> next() {
      long first = taken;
      while (true) {
        waiting = Thread.currentThread();
        if (ended.getCount() == 0 || written > first) {
          break;
        }
        LockSupport.park(this);
        if (Thread.currentThread().isInterrupted()) {
          throw new CancellationException("the iterator is closed");
        }
      }
      waiting = null;
      int count = (int) Math.min(written - first, context.settings().maxChunk());
      if (count == 0) {
        if (failure != null) {
          throw Failures.unchecked(failure, plan.describe());
        }
        return null;
      }
      var out = new Chunk<T>(count).startAt(Position.START.plus(skip + first));
      for (long i = first; i < first + count; i++) {
        context.addMade(plan, out, ring[(int) (i % RING)], skip + i);
        ring[(int) (i % RING)] = this;
      }
      Job<T> job = Job.ready(out, 1);
      room = Math.clamp(Math.min(4L * room, ChunkSizer.CHUNK_BYTES * count / job.bytes()), 1, RING);
      taken = first + count;
      LockSupport.unpark(producer);
      return job;
    }

    @Override
    public void close() {
      closed = true;
      Thread thread = producer;
      if (thread != null) {
        thread.interrupt();
      }
      boolean interrupted = Thread.interrupted();
      while (ended.getCount() > 0) {
        try {
          ended.await();
        } catch (InterruptedException _) {
          interrupted = true;
        }
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
