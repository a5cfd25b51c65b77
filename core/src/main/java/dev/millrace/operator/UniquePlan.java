package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.SizeEstimator;
import dev.millrace.engine.memory.Budget;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;

/// `unique`. Resuming replays it from its start.
public record UniquePlan<T>(Plan<T> input) implements UnaryPlan<T, T> {
  private static final int SET_ENTRY_BYTES = 48;

  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new UniquePlan<>(other);
  }

  @Override
  public String id() {
    return "unique";
  }

  @Override
  public Traits traits() {
    return new Traits(Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new ElementCursor<>(context, this, from) {
      private final Budget.Holding holding =
          own(context.holding(describe(), "Remove the repeats from the files"));
      private final Set<Object> seen = new HashSet<>();
      private long bytes;

      @Override
      protected void accept(Chunk<T> chunk, int index, Chunk<T> out) {
        T element = chunk.get(index);
        // An array is equal only to itself, but a record's payload is meant by its content.
        if (seen.add(
            element instanceof byte[] payload ? ByteBuffer.wrap(payload.clone()) : element)) {
          bytes += SizeEstimator.bytes(element) + SET_ENTRY_BYTES;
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
