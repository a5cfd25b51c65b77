package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Input;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.Producer;
import dev.millrace.engine.UnaryPlan;

/// `take`. Exact.
public record TakePlan<T>(Plan<T> input, long count) implements UnaryPlan<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new TakePlan<>(other, count);
  }

  @Override
  public String describe() {
    return "take(" + count + ")";
  }

  @Override
  public long cardinality() {
    long all = input.cardinality();
    return count == 0 || all == INFINITE ? count : all == UNKNOWN ? UNKNOWN : Math.min(all, count);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new Producer<>(context, from) {
      private final Input<T> in = input(input, from.input(0));
      private long taken = from.number(0);

      @Override
      protected Position position() {
        return Position.of(in.position(), taken);
      }

      @Override
      protected boolean fill(Chunk<T> out) {
        if (taken == count || !in.advance()) {
          return false;
        }
        taken += in.moveTo(out, count - taken);
        return taken < count;
      }
    };
  }
}
