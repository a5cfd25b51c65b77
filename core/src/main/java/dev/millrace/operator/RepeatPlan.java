package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;

/// `repeat`. It resumes exactly. An empty input ends it.
///
/// @param times 1 or more, or [Plan#INFINITE]
public record RepeatPlan<T>(Plan<T> input, long times) implements UnaryPlan<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new RepeatPlan<>(other, times);
  }

  @Override
  public String id() {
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
  public Traits traits() {
    return new Traits(
        Output.CHOSEN_BY_POSITION,
        Randomness.NONE,
        Sharding.PARTS_OR_ROWS,
        loops() ? Origins.UNTRACKED : Origins.TRACKED,
        Effects.NONE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new Producer<>(context, from) {
      private long epoch = from.number(0);
      private boolean gaveAny = from.number(1) == 1;
      private Input<T> in = new Input<>(context.fork(epoch), 0, input, from.input(0));

      @Override
      protected Position position() {
        return Position.of(in.position(), epoch, gaveAny ? 1 : 0);
      }

      @Override
      protected boolean fill(Chunk<T> out) {
        if (in.advance()) {
          gaveAny = true;
          in.moveTo(out, Integer.MAX_VALUE);
          return true;
        }
        in.close();
        // With random choices an epoch may be empty by chance, so only an endless repeat stops at
        // one.
        if (times == INFINITE ? !gaveAny : epoch + 1 >= times) {
          return false;
        }
        gaveAny = false;
        in = new Input<>(context.fork(++epoch), 0, input, Position.START);
        return true;
      }

      @Override
      protected void release() {
        in.close();
      }
    };
  }
}
