package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import org.jspecify.annotations.Nullable;

/// An inner dataset of `flatMap` or `interleave` on which the user has called `withSeed`. Its
/// positions are those of its input.
public record InnerSeedPlan<T>(Plan<T> input, long seed) implements UnaryPlan<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new InnerSeedPlan<>(other, seed);
  }

  @Override
  public String id() {
    return "withSeed";
  }

  @Override
  public Traits traits() {
    return new Traits(Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new Cursor<>(context) {
      private final Input<T> in = own(new Input<>(context.withInnerSeed(seed), 0, input, from));

      @Override
      public boolean isReady() {
        return in.isReady();
      }

      @Override
      protected @Nullable Chunk<T> pull() {
        return in.advance() ? in.take(Integer.MAX_VALUE) : null;
      }
    };
  }
}
