package dev.millrace.engine.plan;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Reads a cursor one element or one slice at a time, and knows the position between any two
/// elements.
public final class Input<T> implements AutoCloseable {
  private final Supplier<Cursor<T>> opener;
  private @Nullable Cursor<T> cursor;
  private Chunk<T> chunk;
  private int index;

  public Input(Context context, int branch, Plan<T> plan, Position from) {
    this(() -> context.open(branch, plan, from), from);
  }

  public Input(Supplier<Cursor<T>> opener, Position from) {
    this.opener = opener;
    this.chunk = new Chunk<T>(0).startAt(from);
  }

  /// Returns an input of the elements of one chunk.
  public static <T> Input<T> of(Context context, Chunk<T> only) {
    var input =
        new Input<T>(
            () ->
                new Cursor<>(context) {
                  @Override
                  protected @Nullable Chunk<T> pull() {
                    return null;
                  }
                },
            only.start());
    input.chunk = only;
    return input;
  }

  /// Opens the cursor, if it is not open yet.
  public Cursor<T> open() {
    if (cursor == null) {
      cursor = opener.get();
    }
    return cursor;
  }

  /// Makes sure that an unread element is in [#chunk], and returns false at the end.
  public boolean advance() {
    return index < chunk.size() || refill();
  }

  private boolean refill() {
    chunk = new Chunk<T>(0).startAt(position());
    index = 0;
    Chunk<T> next = open().next();
    if (next != null) {
      chunk = next;
    }
    return next != null;
  }

  /// Returns whether [#advance] would return without waiting.
  public boolean isReady() {
    return index < chunk.size() || (cursor != null && cursor.isReady());
  }

  public Chunk<T> chunk() {
    return chunk;
  }

  /// Returns how many elements of [#chunk] are unread.
  public int available() {
    return chunk.size() - index;
  }

  /// Marks `count` elements as read, and returns the index in [#chunk] of the first.
  public int consume(int count) {
    index += count;
    return index - count;
  }

  /// Returns up to `most` elements of [#chunk], and leaves them unread.
  public Chunk<T> peek(long most) {
    return chunk.slice(index, (int) Math.min(most, available()));
  }

  /// Reads up to `most` elements of [#chunk].
  public Chunk<T> take(long most) {
    int count = (int) Math.min(most, available());
    return chunk.slice(consume(count), count);
  }

  /// Reads up to `most` elements of [#chunk] into `out`, and returns how many.
  public int moveTo(Chunk<T> out, long most) {
    int count = (int) Math.min(most, available());
    out.addAll(chunk, consume(count), count);
    return count;
  }

  /// Returns the position of the first unread element.
  public Position position() {
    return chunk.start().plus(index);
  }

  @Override
  public void close() {
    if (cursor != null) {
      cursor.close();
    }
  }
}
