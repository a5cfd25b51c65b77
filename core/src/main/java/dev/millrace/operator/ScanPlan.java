package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Failures;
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
import java.util.function.BiFunction;

/// `scan`. Resuming replays it from its start, since its state is the user's own object.
public record ScanPlan<T, S>(
    Plan<T> input,
    S initial,
    BiFunction<? super S, ? super T, ? extends S> function,
    StageName name)
    implements UserCodePlan<T, S> {
  @Override
  public Plan<S> withInput(Plan<T> other) {
    return new ScanPlan<>(other, initial, function, name);
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.JOINED, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.POSSIBLE);
  }

  @Override
  public Cursor<S> open(Context context, Position from) {
    return new ElementCursor<>(context, this, from) {
      private S state = initial;

      @Override
      protected void accept(Chunk<T> chunk, int index, Chunk<S> out) {
        state = Failures.nonNull(function.apply(state, chunk.get(index)));
        out.addFor(state, chunk, index);
      }
    };
  }
}
