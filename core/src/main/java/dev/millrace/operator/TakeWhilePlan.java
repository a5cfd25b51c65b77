package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.StageName;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import java.util.function.Predicate;

/// `takeWhile`. It resumes exactly.
public record TakeWhilePlan<T>(Plan<T> input, Predicate<? super T> predicate, StageName name)
    implements UserCodePlan<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new TakeWhilePlan<>(other, predicate, name);
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.POSSIBLE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new ElementCursor<>(context, this, from) {
      @Override
      protected void accept(Chunk<T> chunk, int index, Chunk<T> out) {
        if (!predicate.test(chunk.get(index))) {
          stop();
          return;
        }
        out.add(chunk, index);
      }

      @Override
      protected Position position() {
        return Position.of(in.position());
      }
    };
  }
}
