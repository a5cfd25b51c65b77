package dev.millrace.engine.plan;

import java.util.List;

/// A stage with one input.
public interface UnaryPlan<A, B> extends Plan<B> {
  Plan<A> input();

  @Override
  default List<Plan<?>> inputs() {
    return List.of(input());
  }

  /// Returns this stage on another input.
  Plan<B> withInput(Plan<A> other);

  @Override
  default Plan<B> withInputs(List<Plan<?>> others) {
    return withInput(Plan.cast(others.getFirst()));
  }
}
