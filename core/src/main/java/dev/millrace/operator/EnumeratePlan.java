package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.UnaryPlan;
import java.util.function.BiFunction;

/// `enumerate`. Exact.
public record EnumeratePlan<T, R>(Plan<T> input, long start, BiFunction<Long, T, R> pair)
    implements UnaryPlan<T, R> {
  @Override
  public Plan<R> withInput(Plan<T> other) {
    return new EnumeratePlan<>(other, start, pair);
  }

  @Override
  public String describe() {
    return "enumerate(" + start + ")";
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public Cursor<R> open(Context context, Position from) {
    return new ElementCursor<>(context, this, from) {
      private long count = from.number(0);

      @Override
      protected Position position() {
        return Position.of(in.position(), count);
      }

      @Override
      void accept(Chunk<T> chunk, int index, Chunk<R> out) {
        out.addFor(pair.apply(start + count++, chunk.get(index)), chunk, index);
      }
    };
  }
}
