package dev.millrace.operator;

import dev.millrace.engine.Budget;
import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Input;
import dev.millrace.engine.Keys;
import dev.millrace.engine.Pace;
import dev.millrace.engine.Permutation;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.Producer;
import dev.millrace.engine.UnaryPlan;

/// Gives each run of `size` elements in a uniform order. Replayed from the start of the run.
public record WindowShufflePlan<T>(Plan<T> input, int size, long seed, int stage)
    implements UnaryPlan<T, T> {
  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new WindowShufflePlan<>(other, size, seed, stage);
  }

  @Override
  public String describe() {
    return "shuffle windows(" + size + ", seed " + seed + ")";
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public boolean isRandom() {
    return true;
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new Producer<>(context, from) {
      // The next window is read while this one is given out.
      private final Input<T> in = input(new PrefetchPlan<>(input, size), from.input(0));
      private final Budget.Holding holding =
          own(context.holding(describe(), "Use smaller or fewer blocks"));
      private Position start = from.input(0);
      private long number = from.number(0);
      private Chunk<T> window = new Chunk<>(0);
      private int given;

      @Override
      protected Position position() {
        return Position.of(start, number).plus(given);
      }

      @Override
      protected boolean fill(Chunk<T> out) {
        while (given == 0 && window.size() < size && in.advance()) {
          in.moveTo(window, size - window.size());
          holding.set(window.bytes(), window.size());
        }
        if (window.size() == 0) {
          return false;
        }
        var order =
            new Permutation(window.size(), Keys.mix(context.randomKey(seed, stage), number));
        int most =
            Math.clamp(
                Pace.CHUNK_BYTES * window.size() / window.bytes(),
                1,
                context.settings().maxChunk());
        while (out.size() < most && given < window.size()) {
          out.add(window, (int) order.at(given++));
        }
        if (given == window.size()) {
          window = new Chunk<>(0);
          start = in.position();
          given = 0;
          number++;
        }
        return true;
      }
    };
  }
}
