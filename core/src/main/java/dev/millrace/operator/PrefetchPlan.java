package dev.millrace.operator;

import dev.millrace.engine.async.AsyncCursor;
import dev.millrace.engine.async.Job;
import dev.millrace.engine.async.TaskPolicy;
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
import dev.millrace.engine.tuning.InFlightLimit;

/// `prefetch`. It resumes exactly, since its positions are its input's.
///
/// @param elements how many to keep ready, or 0 to leave that to the tuner
public record PrefetchPlan<T>(Plan<T> input, int elements) implements UnaryPlan<T, T> {
  private static final int MOST_CHUNKS = 16;

  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new PrefetchPlan<>(other, elements);
  }

  @Override
  public String id() {
    return "prefetch";
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.UNCHANGED, Randomness.NONE, Sharding.PARTS_OR_ROWS, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    var in = new Input<>(context, 0, input, from);
    if (elements > 0) {
      return AsyncCursor.start(
          context,
          AsyncCursor.feed(
              in,
              source -> {
                Chunk<T> slice = source.take(elements);
                return Job.ready(slice, slice.size());
              }),
          TaskPolicy.queueOnly(InFlightLimit.fixed(elements)));
    }
    return AsyncCursor.start(
        context,
        AsyncCursor.feed(in, source -> Job.ready(source.take(Integer.MAX_VALUE), 1)),
        TaskPolicy.queueOnly(
            context.stage().inFlightLimit(() -> InFlightLimit.tuned(2, MOST_CHUNKS))));
  }
}
