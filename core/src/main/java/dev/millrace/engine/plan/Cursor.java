package dev.millrace.engine.plan;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Failures;
import dev.millrace.engine.chunk.Position;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/// One open stage. One thread uses it at a time.
public abstract class Cursor<T> implements AutoCloseable {
  protected final Context context;
  private final Deque<AutoCloseable> owned = new ArrayDeque<>(2);
  private @Nullable Throwable failure;
  private boolean ended;
  private boolean closed;

  /// Whether this is the cursor that a stage was opened as, and not one that it uses inside.
  boolean isStageOutput;

  protected Cursor(Context context) {
    this.context = context;
    context.run().openCursors.incrementAndGet();
  }

  /// Returns the next chunk, which may be empty or end in a failure, or null at the end.
  protected abstract @Nullable Chunk<T> pull();

  /// Returns whether [#next] would return without waiting for I/O or for another thread.
  public boolean isReady() {
    return false;
  }

  /// Returns the next chunk, which is never empty, or null at the end. A failure is thrown after
  /// the elements before it have been returned, and again at every later call.
  public final @Nullable Chunk<T> next() {
    if (!isStageOutput) {
      return nextChunk();
    }
    long began = System.nanoTime();
    Chunk<T> chunk = null;
    try {
      chunk = nextChunk();
      return chunk;
    } finally {
      context.stage().delivered(chunk == null ? 0 : chunk.size(), System.nanoTime() - began);
    }
  }

  private @Nullable Chunk<T> nextChunk() {
    while (!ended) {
      if (failure != null) {
        throw Failures.unchecked(failure, context.stage().name());
      }
      context.run().checkOpen();
      try {
        Chunk<T> chunk = pull();
        if (chunk == null) {
          ended = true;
        } else {
          failure = chunk.takeFailure();
          if (chunk.size() > 0) {
            return chunk;
          }
        }
      } catch (Throwable e) {
        failure = e;
      }
    }
    return null;
  }

  /// Closes `resource` with this cursor, in the reverse of the order of these calls.
  protected final <R extends AutoCloseable> R own(R resource) {
    owned.push(resource);
    return resource;
  }

  /// Returns an input that is opened when it is first read, and closed with this cursor.
  protected final <A> Input<A> input(Plan<A> plan, Position from) {
    return own(new Input<>(context, 0, plan, from));
  }

  /// Frees what the cursor holds beside what it owns.
  protected void release() throws IOException {}

  @Override
  public final void close() {
    if (closed) {
      return;
    }
    closed = true;
    closeQuietly(this::release);
    owned.forEach(Cursor::closeQuietly);
    context.run().openCursors.decrementAndGet();
  }

  /// A cursor only closes things that it read or is discarding, so a failure to close loses no
  /// data.
  private static void closeQuietly(AutoCloseable resource) {
    try {
      resource.close();
    } catch (Throwable e) {
      System.getLogger("dev.millrace")
          .log(System.Logger.Level.WARNING, "an input failed to close", e);
    }
  }
}
