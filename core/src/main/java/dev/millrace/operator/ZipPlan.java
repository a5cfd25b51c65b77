package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.ToLongFunction;

/// `zip`. It resumes exactly. A pair takes the origin of its first half, and a fault in either half
/// fails it.
///
/// Both inputs get the same random key, so two shuffles with one seed stay aligned.
///
/// @param independent whether the right side's random maps draw other numbers than the left's
public record ZipPlan<A, B, R>(
    Plan<A> left, Plan<B> right, BiFunction<A, B, R> pair, boolean independent) implements Plan<R> {
  @Override
  public String id() {
    return independent ? "zip(INDEPENDENT)" : "zip";
  }

  @Override
  public Plan<R> withInputs(List<Plan<?>> others) {
    return new ZipPlan<A, B, R>(
        Plan.cast(others.getFirst()), Plan.cast(others.getLast()), pair, independent);
  }

  @Override
  public List<Plan<?>> inputs() {
    return List.of(left, right);
  }

  @Override
  public long cardinality() {
    long a = left.cardinality();
    long b = right.cardinality();
    return a == UNKNOWN || b == UNKNOWN
        ? UNKNOWN
        : a == INFINITE ? b : b == INFINITE ? a : Math.min(a, b);
  }

  @Override
  public List<String> pitfalls(ToLongFunction<Plan<?>> estimatedCount) {
    return independent || left.randomStages() == 0 || right.randomStages() == 0
        ? List.of()
        : List.of(
            "Both sides of zip draw the same random numbers, so the same random step gives the same result on each. For two different views of each element, use zip(first, second, Draws.INDEPENDENT). For two different orders, give the shuffles different seeds.");
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.JOINED, Randomness.NONE, Sharding.NONE, Origins.UNTRACKED, Effects.NONE);
  }

  @Override
  public Cursor<R> open(Context context, Position from) {
    // The left side's count of stages tells this zip from any that is nested in that side.
    Context rightSide = independent ? context.withOwnDraws(left.stages().count()) : context;
    return new Producer<>(context, from) {
      private final Input<A> a = input(left, from.input(0));
      private final Input<B> b = own(new Input<>(rightSide, 1, right, from.input(1)));

      @Override
      protected Position position() {
        return Position.of(List.of(a.position(), b.position()));
      }

      @Override
      protected boolean fill(Chunk<R> out) {
        if (!a.advance() || !b.advance()) {
          return false;
        }
        Chunk<A> lefts = a.take(b.available());
        Chunk<B> rights = b.take(lefts.size());
        for (int i = 0; i < lefts.size(); i++) {
          if (lefts.isFault(i)) {
            out.addFor(lefts.raw(i), lefts, i);
          }
          if (rights.isFault(i)) {
            out.addFor(rights.raw(i), rights, i);
          } else if (!lefts.isFault(i)) {
            out.addFor(pair.apply(lefts.get(i), rights.get(i)), lefts, i);
          }
        }
        return true;
      }
    };
  }
}
