package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.StageName;
import dev.millrace.engine.random.Keys;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.error.DataException;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/// `rejectionResample`. It resumes exactly: the class counts are part of its position.
///
/// An element of class `c` is kept with a chance in proportion to `target[c] / seen[c]`.
///
/// @param initial the classes' shares in the input, or empty to estimate them on the way
public record ResamplePlan<T>(
    Plan<T> input,
    ToIntFunction<? super T> classOf,
    List<Double> target,
    List<Double> initial,
    int stage,
    StageName name)
    implements UserCodePlan<T, T> {
  /// Each class starts as if it had been seen this often, so that early estimates are not wild.
  private static final int PRIOR = 10;

  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new ResamplePlan<>(other, classOf, target, initial, stage, name);
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.OTHER, Randomness.CHOICE, Sharding.NONE, Origins.TRACKED, Effects.POSSIBLE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new ElementCursor<>(context, this, from) {
      private final long key = context.randomKey(0, stage);
      private final long[] seen =
          IntStream.range(0, target.size()).mapToLong(from::number).toArray();

      @Override
      protected Position position() {
        return Position.of(in.position(), seen);
      }

      @Override
      protected void accept(Chunk<T> chunk, int index, Chunk<T> out) {
        int found = classOf.applyAsInt(chunk.get(index));
        if (found < 0 || found >= seen.length) {
          throw new DataException(
              "the class "
                  + found
                  + " is not one of the "
                  + seen.length
                  + " that have a target share");
        }
        seen[found]++;
        double most = 0;
        for (int c = 0; c < seen.length; c++) {
          most = Math.max(most, ratio(c));
        }
        if (Keys.unit(key, chunk.key(index)) * most < ratio(found)) {
          out.add(chunk, index);
        }
      }

      private double ratio(int c) {
        return target.get(c) == 0
            ? 0
            : target.get(c) / (initial.isEmpty() ? (double) (seen[c] + PRIOR) : initial.get(c));
      }
    };
  }
}
