package dev.millrace.engine.plan;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.tuning.ChunkSizer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// A source that can make element `i` without making those before it. Its cardinality is known, and
/// its position is one number.
public interface NumberedPlan<T> extends Plan<T> {
  /// Makes the elements of one pass.
  interface Maker<T> {
    /// Adds element `number`, with the origin and the key that it has in any order.
    void add(long number, Chunk<T> out);
  }

  Maker<T> maker(Context context);

  @Override
  default Optional<NumberedPlan<T>> numbered() {
    return Optional.of(this);
  }

  @Override
  default Cursor<T> open(Context context, Position from) {
    Maker<T> maker = maker(context);
    long count = cardinality();
    return new Cursor<>(context) {
      private long next = from.skip();
      private int size = 16;

      @Override
      public boolean isReady() {
        return true;
      }

      @Override
      protected @Nullable Chunk<T> pull() {
        int length = count == INFINITE ? size : Math.clamp(count - next, 0, size);
        length = Math.min(length, context.settings().maxChunk());
        var out = new Chunk<T>(length).startAt(Position.START.plus(next));
        for (int i = 0; i < length; i++) {
          maker.add(next++, out);
        }
        size = Math.clamp(ChunkSizer.CHUNK_BYTES * length / Math.max(1, out.bytes()), 1, 2048);
        return length == 0 ? null : out;
      }
    };
  }
}
