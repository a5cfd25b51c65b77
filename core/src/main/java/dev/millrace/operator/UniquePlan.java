package dev.millrace.operator;

import dev.millrace.engine.Budget;
import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.UnaryPlan;
import dev.millrace.engine.Weigher;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;

/// `unique`. Replayed from its start.
public record UniquePlan<T>(Plan<T> input) implements UnaryPlan<T, T> {
  private static final int SET_ENTRY_BYTES = 48;

  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new UniquePlan<>(other);
  }

  @Override
  public String describe() {
    return "unique";
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new ElementCursor<>(context, this, from) {
      private final Budget.Holding holding =
          own(context.holding(describe(), "Remove the repeats from the files"));
      private final Set<Object> seen = new HashSet<>();
      private long bytes;

      @Override
      void accept(Chunk<T> chunk, int index, Chunk<T> out) {
        T element = chunk.get(index);
        // An array is equal only to itself, but a record's payload is meant by its content.
        if (seen.add(
            element instanceof byte[] payload ? ByteBuffer.wrap(payload.clone()) : element)) {
          bytes += Weigher.bytes(element) + SET_ENTRY_BYTES;
          out.add(chunk, index);
        }
      }

      @Override
      void afterChunk() {
        holding.set(bytes, seen.size());
      }
    };
  }
}
