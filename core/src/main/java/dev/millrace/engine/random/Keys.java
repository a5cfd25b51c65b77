package dev.millrace.engine.random;

import java.util.random.RandomGenerator;

/// The counter-based generator behind all randomness: SplitMix64's mixer, applied to a key and a
/// counter. It decides shuffle orders, so it is part of the stored format and must never change.
public final class Keys {
  private static final long GOLDEN = 0x9e3779b97f4a7c15L;

  private Keys() {}

  /// Hashes two numbers together. `key` should itself be a hash.
  public static long mix(long key, long counter) {
    return scramble(key ^ scramble(counter + GOLDEN));
  }

  /// Hashes the numbers together, in order.
  public static long of(long... parts) {
    long key = GOLDEN;
    for (long part : parts) {
      key = mix(key, part);
    }
    return key;
  }

  /// Returns draw number `counter` of `key`, from 0 up to but excluding `bound`.
  public static int below(long key, long counter, int bound) {
    return (int) Math.unsignedMultiplyHigh(mix(key, counter), bound);
  }

  /// Returns draw number `counter` of `key`, from 0 up to but excluding 1.
  public static double unit(long key, long counter) {
    return (mix(key, counter) >>> 11) * 0x1.0p-53;
  }

  /// Returns the draws of `key` as a generator, for one thread.
  public static RandomGenerator generator(long key) {
    return new RandomGenerator() {
      private long counter;

      @Override
      public long nextLong() {
        return mix(key, counter++);
      }
    };
  }

  static long scramble(long value) {
    long z = (value ^ (value >>> 30)) * 0xbf58476d1ce4e5b9L;
    z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
    return z ^ (z >>> 31);
  }
}
