package dev.millrace.operator;

import dev.millrace.engine.Context;
import dev.millrace.engine.Numbered;
import dev.millrace.engine.Plan;
import dev.millrace.engine.UnaryPlan;
import java.util.function.LongUnaryOperator;

/// `globalShuffle`, and `skip` and `shard` on a numbered source. Exact, with no buffer.
public record ReorderPlan<T>(Numbered<T> input, Order order)
    implements UnaryPlan<T, T>, Numbered<T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new ReorderPlan<>((Numbered<T>) other, order);
  }

  @Override
  public String describe() {
    return order.describe();
  }

  @Override
  public long cardinality() {
    return order.count(input.cardinality());
  }

  @Override
  public boolean isRandom() {
    return order instanceof Order.Global || order instanceof Order.Blocks;
  }

  @Override
  public boolean reshuffles() {
    return isRandom();
  }

  @Override
  public Maker<T> maker(Context context) {
    Maker<T> source = input.maker(context);
    LongUnaryOperator numbers = order.numbers(input.cardinality(), context);
    return (place, out) -> source.add(numbers.applyAsLong(place), out);
  }
}
