package dev.millrace.engine.plan;

import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.stage.StageEvent;
import dev.millrace.engine.stage.StageLimits;
import dev.millrace.engine.stage.StageState;
import dev.millrace.error.DataException;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;

/// One pass over a plan, one element at a time. One thread reads it, and any thread may close it.
public final class Iteration<T> implements AutoCloseable {

  private static final long EVENT_NANOS = 1_000_000_000;

  private final RunState run;
  private final StageState consumer;
  private final long began = System.nanoTime();
  private long lastEvent = began;
  private volatile long lasted;
  private final Input<T> input;

  // Held while the cursors are in use, which is once for each chunk.
  private final ReentrantLock pulling = new ReentrantLock();
  private boolean ended;
  private volatile Runnable afterClose = () -> {};

  public Iteration(Plan<T> plan, Settings settings, long epoch, Position from) {
    run = new RunState(settings, epoch);
    consumer =
        new StageState(
            null, "consumer", settings.maxChunk(), new StageLimits(), _ -> Optional.empty());
    input = new Input<>(new Context(run, consumer, epoch), 0, plan, from);
  }

  public boolean hasNext() {
    if (ended) {
      return false;
    }
    // A closed iterator must not look like one that has reached the end of its data.
    run.checkOpen();
    return input.available() > 0 || refill();
  }

  private boolean refill() {
    boolean more = false;
    pulling.lock();
    try {
      run.checkOpen();
      more = input.advance();
      ended = !more;
      long now = System.nanoTime();
      if (now - lastEvent > EVENT_NANOS) {
        lastEvent = now;
        StageEvent.Recorder.record(consumer, elapsedNanos());
      }
      return more;
    } catch (DataException e) {
      run.checkOpen();
      throw e;
    } finally {
      pulling.unlock();
      if (!more) {
        close();
      }
    }
  }

  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException("the dataset has ended");
    }
    return input.chunk().get(input.consume(1));
  }

  /// Returns the position after the elements that [#next] has returned.
  public Position position() {
    if (run.unresumableStage != null) {
      throw new IllegalStateException(run.unresumableStage + " cannot be resumed");
    }
    return input.position();
  }

  public long skipped() {
    return run.skipped.sum();
  }

  /// Returns the stages, sources first.
  public List<StageState> stages() {
    return consumer.upstream();
  }

  public long elapsedNanos() {
    return isClosed() ? lasted : System.nanoTime() - began;
  }

  /// Returns the time that the consumer has spent asking for elements.
  public long askingNanos() {
    return consumer.askingNanos();
  }

  public int cores() {
    return run.settings.pool().threads();
  }

  public RunState run() {
    return run;
  }

  /// Sets what runs whenever the pass is closed, as it also is at its end and on a failure.
  public void afterClose(Runnable action) {
    afterClose = action;
  }

  public boolean isClosed() {
    return lasted > 0;
  }

  @Override
  public void close() {
    run.cancel();
    pulling.lock();
    try {
      input.close();
      if (!isClosed()) {
        lasted = Math.max(1, System.nanoTime() - began);
        StageEvent.Recorder.record(consumer, lasted);
      }
    } finally {
      pulling.unlock();
    }
    afterClose.run();
  }
}
