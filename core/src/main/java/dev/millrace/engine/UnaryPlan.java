package dev.millrace.engine;

import java.util.List;

/// A stage with one input.
public interface UnaryPlan<A, B> extends Plan<B> {
  Plan<A> input();

  @Override
  default List<Plan<?>> inputs() {
    return List.of(input());
  }
}
