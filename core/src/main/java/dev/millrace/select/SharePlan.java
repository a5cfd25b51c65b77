package dev.millrace.select;

import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.UnaryPlan;
import dev.millrace.tensor.Batch;

/// A worker's share. It stands for the plan that the user wrote, whichever the worker, so that a
/// checkpoint fits all of them.
///
/// @param layout empty if its positions are those of its input
record SharePlan<T, S>(Sharing<T, S> sharing, Plan<S> actual, String layout)
    implements UnaryPlan<Batch<T>, S> {
  @Override
  public Plan<Batch<T>> input() {
    return sharing.batches();
  }

  @Override
  public Plan<S> withInput(Plan<Batch<T>> other) {
    return new Sharing<>(
            other, sharing.worker(), sharing.workers(), sharing.make(), sharing.policy())
        .plan();
  }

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
    long count = input().cardinality();
    return layout.isEmpty() || count == INFINITE ? count : UNKNOWN;
  }

  @Override
  public Cursor<S> open(Context context, Position from) {
    context.run().keepRowOrigins();
    return actual.open(context.withTolerance(false), from);
  }
}
