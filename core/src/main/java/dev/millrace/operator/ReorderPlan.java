package dev.millrace.operator;

import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.NumberedPlan;
import dev.millrace.engine.plan.Order;
import dev.millrace.engine.plan.Part;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.function.ToLongFunction;

/// `globalShuffle`, and `skip` and `shard` on a numbered source. It resumes exactly, with no
/// buffer.
public record ReorderPlan<T>(NumberedPlan<T> input, Order order)
    implements UnaryPlan<T, T>, NumberedPlan<T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new ReorderPlan<>(other.numbered().orElseThrow(), order);
  }

  @Override
  public String id() {
    return order.id();
  }

  @Override
  public long cardinality() {
    return order.count(input.cardinality());
  }

  /// A part is a stripe of the blocks, in a random order of its own.
  @Override
  public Plan<T> part(Part part) {
    return new ReorderPlan<>(new ReorderPlan<>(input, stripe(part)), order);
  }

  @Override
  public long sizeOf(Part part) {
    return stripe(part).count(input.cardinality());
  }

  private Order stripe(Part part) {
    return new Order.Stripe(((Order.Blocks) order).size(), part.count(), part.index());
  }

  @Override
  public List<String> pitfalls(ToLongFunction<Plan<?>> estimatedCount) {
    return order instanceof Order.Slice slice && slice.isSkip()
        ? TakePlan.afterShuffle(this)
        : List.of();
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.OTHER,
        order.isRandom() ? Randomness.NEW_ORDER : Randomness.NONE,
        order instanceof Order.Blocks ? Sharding.OWN_PARTS : Sharding.NONE,
        Origins.TRACKED,
        Effects.NONE);
  }

  @Override
  public Maker<T> maker(Context context) {
    Maker<T> source = input.maker(context);
    LongUnaryOperator numbers = order.numbers(input.cardinality(), context);
    return (place, out) -> source.add(numbers.applyAsLong(place), out);
  }
}
