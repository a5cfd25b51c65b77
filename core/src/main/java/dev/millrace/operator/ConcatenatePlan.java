package dev.millrace.operator;

import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// `concatenate`. Exact.
public record ConcatenatePlan<T>(Plan<T> first, Plan<T> second) implements Plan<T> {
  @Override
  public String describe() {
    return "concatenate";
  }

  @Override
  public List<Plan<?>> inputs() {
    return List.of(first, second);
  }

  @Override
  public Plan<T> withInputs(List<Plan<?>> others) {
    return new ConcatenatePlan<T>(Plan.cast(others.getFirst()), Plan.cast(others.getLast()));
  }

  @Override
  public long cardinality() {
    long a = first.cardinality();
    long b = second.cardinality();
    return a == INFINITE || b == INFINITE
        ? INFINITE
        : a == UNKNOWN || b == UNKNOWN || a + b < 0 ? UNKNOWN : a + b;
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new Succession<>(context, from, from.number(0) == 0 ? first : second) {
      @Override
      @Nullable Plan<T> input(long next, boolean lastGaveAny) {
        return next == 1 ? second : null;
      }
    };
  }
}
