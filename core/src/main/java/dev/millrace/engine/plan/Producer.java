package dev.millrace.engine.plan;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import org.jspecify.annotations.Nullable;

/// A cursor that builds its own chunks and has positions of its own.
public abstract class Producer<T> extends Cursor<T> {
  private long toSkip;
  private long emitted;
  private boolean exhausted;

  /// Makes a cursor that drops `from.skip()` elements. The subclass restores the snapshot.
  protected Producer(Context context, Position from) {
    super(context);
    this.toSkip = from.skip();
  }

  /// Adds elements to `out`, perhaps none, and returns false if no more will follow.
  ///
  /// Once `out` holds an element, this must return and not wait for an input, so that finished
  /// elements are never held back. If it throws, the elements that it added are delivered before
  /// the failure.
  protected abstract boolean fill(Chunk<T> out);

  /// Returns the position of the next element. Unless this is overridden, resuming runs the stage
  /// again from its start and drops the elements that were already delivered.
  protected Position position() {
    return Position.START.plus(emitted);
  }

  @Override
  protected final @Nullable Chunk<T> pull() {
    if (exhausted) {
      return null;
    }
    var out = new Chunk<T>(0).startAt(position());
    Throwable failure = null;
    try {
      exhausted = !fill(out);
    } catch (Throwable e) {
      failure = e;
    }
    emitted += out.size();
    int skipped = (int) Math.min(toSkip, out.size());
    toSkip -= skipped;
    Chunk<T> rest = out.slice(skipped, out.size() - skipped);
    return failure == null ? rest : rest.failAt(rest.size(), failure);
  }
}
