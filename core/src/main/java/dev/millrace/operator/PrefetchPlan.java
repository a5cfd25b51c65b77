package dev.millrace.operator;

import dev.millrace.engine.Ahead;
import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Input;
import dev.millrace.engine.Job;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.UnaryPlan;
import dev.millrace.engine.Width;
import dev.millrace.engine.Workers;

/// `prefetch`. Exact, since its positions are its input's.
///
/// @param elements how many to keep ready, or 0 to leave that to the tuner
public record PrefetchPlan<T>(Plan<T> input, int elements) implements UnaryPlan<T, T> {
  private static final int MOST_CHUNKS = 16;

  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new PrefetchPlan<>(other, elements);
  }

  @Override
  public String describe() {
    return "prefetch";
  }

  @Override
  public boolean isTransparent() {
    return true;
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    var in = new Input<>(context, 0, input, from);
    if (elements > 0) {
      return Ahead.start(
          context,
          Ahead.feed(
              in,
              source -> {
                Chunk<T> slice = source.take(elements);
                return Job.ready(slice, slice.size());
              }),
          Width.fixed(elements),
          Workers.NONE);
    }
    return Ahead.start(
        context,
        Ahead.feed(in, source -> Job.ready(source.take(Integer.MAX_VALUE), 1)),
        context.stage().width(() -> Width.tuned(2, MOST_CHUNKS)),
        Workers.NONE);
  }
}
