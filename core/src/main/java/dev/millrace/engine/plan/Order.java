package dev.millrace.engine.plan;

import dev.millrace.engine.random.Keys;
import dev.millrace.engine.random.Permutation;
import java.util.function.LongUnaryOperator;

/// Which elements of a numbered source come, and in which order. The random orders are part of the
/// stored format.
public sealed interface Order {
  /// See [Plan#id].
  String id();

  /// Returns whether the order is random, and so new in each epoch.
  default boolean isRandom() {
    return false;
  }

  /// Returns how many of `count` elements come.
  default long count(long count) {
    return count;
  }

  /// Returns the function from a place in the output to the number of its element.
  LongUnaryOperator numbers(long count, Context context);

  /// At most `most` elements, `step` apart. `most` is [Plan#INFINITE] for no limit.
  record Slice(long first, int step, long most, String id) implements Order {
    /// Returns whether this only drops the first elements.
    public boolean isSkip() {
      return first > 0 && step == 1 && most < 0;
    }

    @Override
    public long count(long count) {
      long all = count < 0 ? count : Math.ceilDiv(Math.max(0, count - first), step);
      return most < 0 ? all : all < 0 ? most : Math.min(all, most);
    }

    @Override
    public LongUnaryOperator numbers(long count, Context context) {
      return place -> first + place * step;
    }
  }

  /// A uniform order.
  record Global(long seed, int stage) implements Order {
    @Override
    public String id() {
      return "globalShuffle(seed " + seed + ")";
    }

    @Override
    public boolean isRandom() {
      return true;
    }

    @Override
    public LongUnaryOperator numbers(long count, Context context) {
      return new Permutation(count, context.randomKey(seed, stage))::at;
    }
  }

  /// Blocks of `size` neighbours in a uniform order. A short last block gets a random place too.
  record Blocks(int size, long seed, int stage) implements Order {
    @Override
    public String id() {
      return "shuffle blocks(" + size + ", seed " + seed + ")";
    }

    @Override
    public boolean isRandom() {
      return true;
    }

    @Override
    public LongUnaryOperator numbers(long count, Context context) {
      long key = context.randomKey(seed, stage);
      long whole = count / size;
      long rest = count % size;
      long restAt = Math.unsignedMultiplyHigh(Keys.mix(key, -1), whole + 1) * size;
      var blocks = new Permutation(whole, key);
      return place -> {
        if (place >= restAt && place < restAt + rest) {
          return whole * size + place - restAt;
        }
        long at = place < restAt ? place : place - rest;
        return blocks.at(at / size) * size + at % size;
      };
    }
  }

  /// Every `stripes`th block of `size` neighbours, from block `index`.
  record Stripe(int size, int stripes, int index) implements Order {
    @Override
    public String id() {
      return "blocks " + index + " of " + stripes;
    }

    @Override
    public long count(long count) {
      long round = (long) size * stripes;
      return count / round * size + Math.clamp(count % round - (long) index * size, 0, size);
    }

    @Override
    public LongUnaryOperator numbers(long count, Context context) {
      return place -> (place / size * stripes + index) * size + place % size;
    }
  }
}
