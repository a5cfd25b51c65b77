package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Input;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.Producer;
import dev.millrace.engine.UnaryPlan;

/// `skip` and `shard`: keeps element `first`, and every `step`th after it. Exact.
///
/// A fault among the others goes on all the same, since it may stand for any number of records.
public record SlicePlan<T>(Plan<T> input, long first, int step, String describe)
    implements UnaryPlan<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new SlicePlan<>(other, first, step, describe);
  }

  @Override
  public long cardinality() {
    long all = input.cardinality();
    return all < 0 ? all : Math.ceilDiv(Math.max(0, all - first), step);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new Producer<>(context, from) {
      private final Input<T> in = input(input, from.input(0));
      private long seen = from.number(0);

      @Override
      protected boolean fill(Chunk<T> out) {
        if (!in.advance()) {
          return false;
        }
        Chunk<T> chunk = in.chunk();
        for (int i = in.consume(in.available()); i < chunk.size(); i++, seen++) {
          if ((seen >= first && (step == 1 || (seen - first) % step == 0)) || chunk.isFault(i)) {
            out.add(chunk, i);
          }
        }
        return true;
      }

      @Override
      protected Position position() {
        return Position.of(in.position(), seen);
      }
    };
  }
}
