package dev.millrace.select;

import dev.millrace.engine.Plan;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/// Stages that have been taken off the top of a plan, to be put on another input, lowest first.
record Layers(List<Plan<?>> stages) {
  static final Layers NONE = new Layers(List.of());

  Layers plus(Plan<?> stage) {
    return new Layers(Stream.concat(stages.stream(), Stream.of(stage)).toList());
  }

  Layers only(Predicate<Plan<?>> kept) {
    return new Layers(stages.stream().filter(kept).toList());
  }

  <T> Plan<T> over(Plan<?> input) {
    Plan<?> plan = input;
    for (Plan<?> stage : stages) {
      plan = withInput(stage, plan);
    }
    return Plan.cast(plan);
  }

  static Plan<?> inputOf(Plan<?> stage) {
    return stage.inputs().getFirst();
  }

  static Plan<?> withInput(Plan<?> stage, Plan<?> input) {
    return stage.withInputs(List.of(input));
  }
}
