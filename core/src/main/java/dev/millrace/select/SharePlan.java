package dev.millrace.select;

import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.UnaryPlan;

/// A worker's share. It stands for the plan that the user wrote, whichever the worker, so that a
/// checkpoint fits all of them.
///
/// @param layout empty if its positions are those of `input`
record SharePlan<A, S>(Plan<A> input, Plan<S> actual, String layout) implements UnaryPlan<A, S> {
  @Override
  public String describe() {
    return layout.isEmpty() ? "share" : "share of " + layout;
  }

  @Override
  public boolean isTransparent() {
    return layout.isEmpty();
  }

  @Override
  public long cardinality() {
    long count = input.cardinality();
    return layout.isEmpty() || count == INFINITE ? count : UNKNOWN;
  }

  @Override
  public Cursor<S> open(Context context, Position from) {
    return actual.open(context.withTolerance(false), from);
  }
}
