package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Failures;
import dev.millrace.engine.Keys;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.UnaryPlan;

/// `unbatch`. Exact. Each element takes its batch's origin.
public record UnbatchPlan<T, L extends Iterable<? extends T>>(Plan<L> input)
    implements UnaryPlan<L, T> {
  @Override
  public Plan<T> withInput(Plan<L> other) {
    return new UnbatchPlan<>(other);
  }

  @Override
  public String describe() {
    return "unbatch";
  }

  @Override
  public long cardinality() {
    return input instanceof BatchPlan<?> batch && !batch.dropRemainder()
        ? batch.input().cardinality()
        : UNKNOWN;
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new ElementCursor<>(context, this, from) {
      @Override
      void accept(Chunk<L> chunk, int index, Chunk<T> out) {
        long count = 0;
        for (T element : chunk.get(index)) {
          out.add(
              Failures.nonNull(element),
              chunk.source(index),
              chunk.record(index),
              chunk.offset(index),
              Keys.mix(chunk.key(index), count++));
        }
      }

      @Override
      protected Position position() {
        return Position.of(in.position());
      }
    };
  }
}
