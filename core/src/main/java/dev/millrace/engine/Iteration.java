package dev.millrace.engine;

import dev.millrace.error.DataException;
import java.util.NoSuchElementException;
import java.util.concurrent.locks.ReentrantLock;

/// One pass over a plan, by the element. One thread reads it, and any thread may close it.
public final class Iteration<T> implements AutoCloseable {
  private final Run run;
  private final Input<T> input;

  // Held while the cursors are in use, which is once for each chunk.
  private final ReentrantLock pulling = new ReentrantLock();
  private boolean ended;

  public Iteration(Plan<T> plan, Settings settings, long epoch, Position from) {
    run = new Run(settings);
    input =
        new Input<>(
            new Context(run, new Stage(settings.maxChunk()), Keys.of(epoch), false, null),
            0,
            plan,
            from);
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
    if (run.refusedBy != null) {
      throw new IllegalStateException(run.refusedBy + " cannot be resumed");
    }
    return input.position();
  }

  public long skipped() {
    return run.skipped.sum();
  }

  public Run run() {
    return run;
  }

  @Override
  public void close() {
    run.cancel();
    pulling.lock();
    try {
      input.close();
    } finally {
      pulling.unlock();
    }
  }
}
