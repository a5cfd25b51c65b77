package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Fault;
import dev.millrace.engine.Input;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.Producer;
import dev.millrace.engine.UnaryPlan;
import dev.millrace.error.DataException;
import java.util.function.Consumer;

/// `skipErrors`. Exact: the count of skipped elements is part of its position.
public record SkipErrorsPlan<T>(Plan<T> input, long most, Consumer<? super DataException> listener)
    implements UnaryPlan<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new SkipErrorsPlan<>(other, most, listener);
  }

  @Override
  public String describe() {
    return "skipErrors(" + most + ")";
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new Producer<>(context, from) {
      private final Input<T> in =
          own(new Input<>(context.withTolerance(true), 0, input, from.input(0)));
      private long skipped = from.number(0);

      @Override
      protected Position position() {
        return Position.of(in.position(), skipped);
      }

      // A chunk ends before a fault, so it is reported only when all before it have been pulled.
      @Override
      protected boolean fill(Chunk<T> out) {
        if (!in.advance()) {
          return false;
        }
        Chunk<T> chunk = in.chunk();
        int first = chunk.size() - in.available();
        int sound = 0;
        while (sound < in.available() && !chunk.isFault(first + sound)) {
          sound++;
        }
        if (sound > 0) {
          in.moveTo(out, sound);
        } else {
          skip(((Fault) chunk.raw(in.consume(1))).failure());
        }
        return true;
      }

      private void skip(DataException failure) {
        if (skipped++ == most) {
          throw new DataException(
              failure.problem() + "; that is more than the " + most + " errors that may be skipped",
              failure.origin().orElse(null),
              failure.stage().orElse(describe()),
              failure);
        }
        context.run().countSkipped();
        context
            .stage()
            .alone(() -> {
              listener.accept(failure);
              return failure;
            });
      }
    };
  }
}
