package dev.millrace.operator;

import dev.millrace.engine.plan.StageName;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.stage.StageState;
import java.util.Optional;

/// A stage other than `map` that calls a user's function. It has no fingerprint, since a function
/// cannot be hashed.
interface UserCodePlan<A, B> extends UnaryPlan<A, B> {
  StageName name();

  @Override
  default String id() {
    return name().id();
  }

  @Override
  default String describe() {
    return name().label();
  }

  @Override
  default Optional<String> fingerprint() {
    return Optional.empty();
  }

  @Override
  default Object limitOwner() {
    return name();
  }

  @Override
  default Optional<String> speedAdvice(StageState measured) {
    return measured.isOneAtATime()
        ? Optional.of("It runs on one core; move its work into a map with AUTOTUNE before it.")
        : Optional.empty();
  }
}
