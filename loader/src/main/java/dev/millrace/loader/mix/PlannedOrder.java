package dev.millrace.loader.mix;

import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Places;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.loader.counts.Search;

/// All the rows of a pass of lanes, in the order that they have in some batches. A pass during
/// which the weights were changed keeps the order that was planned for it, so that no row is
/// repeated or skipped. Its lanes then no longer follow the ranks.
record PlannedOrder<T>(Plan<T> input, Places batches) implements UnaryPlan<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new PlannedOrder<>(other, batches);
  }

  @Override
  public String id() {
    return input.describe();
  }

  @Override
  public Traits traits() {
    return new Traits(Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return input.divisible().orElseThrow().open(context, new From(batches, from.skip()));
  }

  private record From(Places all, long row) implements Places {
    @Override
    public long steps() {
      return all.steps();
    }

    @Override
    public long border(long step, int part, int parts) {
      return all.border(step, part, parts);
    }

    @Override
    public long firstStep() {
      return Search.first(steps(), step -> border(step, 1, 1) > row);
    }

    @Override
    public long from(long step) {
      return Math.max(row, border(step, 0, 1));
    }

    @Override
    public long to(long step) {
      return border(step, 1, 1);
    }

    @Override
    public int worker() {
      return 0;
    }

    @Override
    public int workers() {
      return 1;
    }
  }
}
