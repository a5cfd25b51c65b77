package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Input;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.Producer;
import org.jspecify.annotations.Nullable;

/// Reads one input after another, each with randomness of its own. Exact.
abstract class Succession<T> extends Producer<T> {
  private Input<T> in;
  private long number;
  private boolean gaveAny;

  Succession(Context context, Position from, Plan<T> first) {
    super(context, from);
    number = from.number(0);
    gaveAny = from.number(1) == 1;
    in = open(first, from.input(0));
  }

  /// Returns input number `next`, or null at the end.
  abstract @Nullable Plan<T> input(long next, boolean lastGaveAny);

  private Input<T> open(Plan<T> plan, Position from) {
    return new Input<>(context.fork(number), 0, plan, from);
  }

  @Override
  protected final Position position() {
    return Position.of(in.position(), number, gaveAny ? 1 : 0);
  }

  @Override
  protected final boolean fill(Chunk<T> out) {
    if (in.advance()) {
      gaveAny = true;
      in.moveTo(out, Integer.MAX_VALUE);
      return true;
    }
    in.close();
    Plan<T> next = input(++number, gaveAny);
    if (next != null) {
      gaveAny = false;
      in = open(next, Position.START);
    }
    return next != null;
  }

  @Override
  protected final void release() {
    in.close();
  }
}
