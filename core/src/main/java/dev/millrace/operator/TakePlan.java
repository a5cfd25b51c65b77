package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Order;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;

/// `take`. It resumes exactly.
public record TakePlan<T>(Plan<T> input, long count) implements UnaryPlan<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new TakePlan<>(other, count);
  }

  @Override
  public String id() {
    return "take(" + count + ")";
  }

  @Override
  public long cardinality() {
    long all = input.cardinality();
    return count == 0 || all == INFINITE ? count : all == UNKNOWN ? UNKNOWN : Math.min(all, count);
  }

  @Override
  public Optional<Order> selection() {
    return Optional.of(new Order.Slice(0, 1, count, id()));
  }

  @Override
  public List<String> pitfalls(ToLongFunction<Plan<?>> estimatedCount) {
    return afterShuffle(this);
  }

  /// Warns if `stage`, a `take` or a `skip`, follows a shuffle.
  static List<String> afterShuffle(UnaryPlan<?, ?> stage) {
    return stage.reshuffles() && !stage.input().isEndless()
        ? List.of(
            stage.describe()
                + " follows a shuffle, so it picks other elements in each epoch. To hold data out, use split.")
        : List.of();
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.CHOSEN_BY_POSITION,
        Randomness.NONE,
        Sharding.ROWS_OF_BATCHES,
        Origins.TRACKED,
        Effects.NONE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new Producer<>(context, from) {
      private final Input<T> in = input(input, from.input(0));
      private long taken = from.number(0);

      @Override
      protected Position position() {
        return Position.of(in.position(), taken);
      }

      @Override
      protected boolean fill(Chunk<T> out) {
        if (taken == count || !in.advance()) {
          return false;
        }
        taken += in.moveTo(out, count - taken);
        return taken < count;
      }
    };
  }
}
