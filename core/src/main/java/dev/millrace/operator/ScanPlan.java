package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Failures;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import java.util.function.BiFunction;

/// `scan`. Replayed from its start, since its state is the user's own object.
public record ScanPlan<T, S>(
    Plan<T> input,
    S initial,
    BiFunction<? super S, ? super T, ? extends S> function,
    String describe)
    implements UserCode<T, S> {
  @Override
  public Plan<S> withInput(Plan<T> other) {
    return new ScanPlan<>(other, initial, function, describe);
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public Cursor<S> open(Context context, Position from) {
    return new ElementCursor<>(context, this, from) {
      private S state = initial;

      @Override
      void accept(Chunk<T> chunk, int index, Chunk<S> out) {
        state = Failures.nonNull(function.apply(state, chunk.get(index)));
        out.addFor(state, chunk, index);
      }
    };
  }
}
