package dev.millrace.engine.random;

import java.util.Arrays;
import java.util.Objects;

/// A keyed permutation of the numbers below `size`, with no table: a Feistel network over the next
/// even number of bits, applied until the result is in range. It is part of the stored format.
public final class Permutation {
  private static final int ROUNDS = 8;

  /// Narrower networks favour some orders.
  private static final int FEWEST_HALF_BITS = 4;

  private final long size;
  private final int half;
  private final long[] keys = new long[ROUNDS];

  public Permutation(long size, long key) {
    this.size = size;
    this.half =
        Math.max(FEWEST_HALF_BITS, Math.ceilDiv(Long.SIZE - Long.numberOfLeadingZeros(size), 2));
    Arrays.setAll(keys, round -> Keys.mix(key, round));
  }

  public long at(long index) {
    long mask = (1L << half) - 1;
    long value = Objects.checkIndex(index, size);
    do {
      long left = value >>> half;
      long right = value & mask;
      for (long key : keys) {
        long mixed = left ^ (Keys.scramble(key + right) & mask);
        left = right;
        right = mixed;
      }
      value = (left << half) | right;
    } while (Long.compareUnsigned(value, size) >= 0);
    return value;
  }
}
