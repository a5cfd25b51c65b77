package dev.millrace.select;

import dev.millrace.engine.Plan;
import dev.millrace.index.FetchPlan;
import dev.millrace.operator.FilterPlan;
import dev.millrace.operator.InterleavePlan;
import dev.millrace.operator.MapPlan;
import dev.millrace.operator.PrefetchPlan;
import dev.millrace.operator.RepeatPlan;
import dev.millrace.operator.ShufflePlan;
import dev.millrace.operator.SkipErrorsPlan;
import dev.millrace.operator.SlicePlan;
import dev.millrace.operator.SplitPlan;
import dev.millrace.operator.TakePlan;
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
    return cast(plan);
  }

  /// The callers keep each stage on an input of the element type that it had.
  @SuppressWarnings("unchecked")
  static <T> Plan<T> cast(Plan<?> plan) {
    return (Plan<T>) plan;
  }

  static Plan<?> inputOf(Plan<?> stage) {
    return stage.inputs().getFirst();
  }

  static Plan<?> withInput(Plan<?> stage, Plan<?> input) {
    return switch (stage) {
      case MapPlan<?, ?> map -> new MapPlan<>(input, map.links(), map.concurrency());
      case FetchPlan<?> fetch -> new FetchPlan<>(cast(input), fetch.describe());
      case PrefetchPlan<?> prefetch -> new PrefetchPlan<>(input, prefetch.elements());
      case RepeatPlan<?> repeat -> new RepeatPlan<>(input, repeat.times());
      case TakePlan<?> take -> new TakePlan<>(input, take.count());
      case SlicePlan<?> slice ->
          new SlicePlan<>(input, slice.first(), slice.step(), slice.describe());
      case ShufflePlan<?> shuffle ->
          new ShufflePlan<>(
              input, shuffle.size(), shuffle.seed(), shuffle.reshuffle(), shuffle.stage());
      case SplitPlan<?> split ->
          new SplitPlan<>(input, split.fraction(), split.seed(), split.validation());
      case SkipErrorsPlan<?> skip -> new SkipErrorsPlan<>(input, skip.most(), skip.listener());
      case FilterPlan<?> filter -> filtering(filter, input);
      case InterleavePlan<?, ?> interleave -> interleaving(interleave, input);
      default -> throw new IllegalArgumentException("'" + stage.describe() + "' cannot be moved");
    };
  }

  private static <T> Plan<T> filtering(FilterPlan<T> filter, Plan<?> input) {
    return new FilterPlan<T>(cast(input), filter.predicate(), filter.describe());
  }

  private static <A, B> Plan<B> interleaving(InterleavePlan<A, B> old, Plan<?> input) {
    return new InterleavePlan<A, B>(
        cast(input), old.function(), old.cycle(), old.block(), old.concurrency(), old.describe());
  }
}
