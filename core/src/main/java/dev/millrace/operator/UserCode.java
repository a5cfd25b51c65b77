package dev.millrace.operator;

import dev.millrace.engine.UnaryPlan;
import java.util.Optional;

/// A stage that calls a user's function, which cannot be fingerprinted.
interface UserCode<A, B> extends UnaryPlan<A, B> {
  @Override
  default Optional<String> identity() {
    return Optional.empty();
  }
}
