package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Keys;
import dev.millrace.engine.Pace;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.Source;
import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// A source whose element `i` is a function of `i`: a range, a list, tensor slices or files. Exact.
///
/// @param contents gives the source's [Plan#identity]
public record IndexedPlan<T>(
    long count,
    LongFunction<? extends T> element,
    String describe,
    Supplier<Optional<String>> contents,
    List<DataFile> files)
    implements Plan<T> {
  public IndexedPlan(
      long count,
      LongFunction<? extends T> element,
      String describe,
      Supplier<Optional<String>> contents) {
    this(count, element, describe, contents, List.of());
  }

  @Override
  public long cardinality() {
    return count;
  }

  @Override
  public Optional<String> identity() {
    return contents.get();
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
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
        for (int i = 0; i < length; i++, next++) {
          T value = element.apply(next);
          if (value instanceof DataFile file) {
            out.add(file, new Source(file, Source.Unit.FILE), 0, 0, Keys.mix(context.key(), next));
          } else {
            context.addMade(out, value, next);
          }
        }
        size = Math.clamp(Pace.CHUNK_BYTES * length / Math.max(1, out.bytes()), 1, 2048);
        return length == 0 ? null : out;
      }
    };
  }
}
