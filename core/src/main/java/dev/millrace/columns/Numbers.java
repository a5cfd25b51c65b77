package dev.millrace.columns;

import static java.util.stream.Collectors.joining;

import dev.millrace.tensor.Feature;
import java.util.Arrays;

/// Stores whole numbers in narrower types, and describes features in full.
public final class Numbers {
  private Numbers() {}

  /// Stores `value` in an array of a whole-number or bool type. Returns false if it does not fit.
  public static boolean store(Object array, int index, long value) {
    switch (array) {
      case long[] longs -> longs[index] = value;
      case int[] ints when value == (int) value -> ints[index] = (int) value;
      case byte[] bytes when value >>> 8 == 0 -> bytes[index] = (byte) value;
      case boolean[] flags when value >>> 1 == 0 -> flags[index] = value == 1;
      default -> {
        return false;
      }
    }
    return true;
  }

  /// Describes features with their defaults, for a fingerprint.
  public static String describe(Feature<?>[] features) {
    return Arrays.stream(features)
        .map(feature ->
            feature
                + feature
                    .defaultValue()
                    .map(value -> " or " + Arrays.deepToString(new Object[] {Raw.data(value)}))
                    .orElse(""))
        .collect(joining(", "));
  }
}
