package dev.millrace.operator;

import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.UnaryPlan;
import org.jspecify.annotations.Nullable;

/// `repeat`. Exact. An empty input ends it.
///
/// @param times 1 or more, or [Plan#INFINITE]
public record RepeatPlan<T>(Plan<T> input, long times) implements UnaryPlan<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new RepeatPlan<>(other, times);
  }

  @Override
  public String describe() {
    return "repeat(" + (times == INFINITE ? "" : times) + ")";
  }

  @Override
  public boolean loops() {
    return times == INFINITE;
  }

  @Override
  public long cardinality() {
    long once = input.cardinality();
    if (once == 0 || once == UNKNOWN) {
      return once;
    }
    return once == INFINITE || times == INFINITE
        ? INFINITE
        : once > Long.MAX_VALUE / times ? UNKNOWN : once * times;
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new Succession<>(context, from, input) {
      @Override
      @Nullable Plan<T> input(long next, boolean lastGaveAny) {
        // An epoch of random choices may be empty by chance, so only an endless repeat stops then.
        return (times == INFINITE ? lastGaveAny : next < times) ? input : null;
      }
    };
  }
}
