package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import java.util.function.BiFunction;

/// `enumerate`. It resumes exactly.
public record EnumeratePlan<T, R>(Plan<T> input, long start, BiFunction<Long, T, R> pair)
    implements UnaryPlan<T, R> {
  @Override
  public Plan<R> withInput(Plan<T> other) {
    return new EnumeratePlan<>(other, start, pair);
  }

  @Override
  public String id() {
    return "enumerate(" + start + ")";
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public Traits traits() {
    return new Traits(Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.NONE);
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
      protected void accept(Chunk<T> chunk, int index, Chunk<R> out) {
        out.addFor(pair.apply(start + count++, chunk.get(index)), chunk, index);
      }
    };
  }
}
