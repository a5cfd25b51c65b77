package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import java.util.function.Predicate;

/// `filter`. Exact.
public record FilterPlan<T>(Plan<T> input, Predicate<? super T> predicate, String describe)
    implements UserCode<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new FilterPlan<>(other, predicate, describe);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new ElementCursor<>(context, this, from) {
      @Override
      protected Position position() {
        return Position.of(in.position());
      }

      @Override
      void accept(Chunk<T> chunk, int index, Chunk<T> out) {
        if (predicate.test(chunk.get(index))) {
          out.add(chunk, index);
        }
      }
    };
  }
}
