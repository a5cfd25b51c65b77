package dev.millrace.access;

import java.util.Arrays;

/// Byte strings that lie end to end in one array. String `i` is `bytes[offsets[i], offsets[i + 1])`.
@SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
public record PackedStrings(byte[] bytes, int[] offsets) {
  public int count() {
    return offsets.length - 1;
  }

  /// Returns a copy of one string.
  public byte[] get(int index) {
    return Arrays.copyOfRange(bytes, offsets[index], offsets[index + 1]);
  }

  /// Returns copies of `count` strings from `first`, each in an array of its own.
  public byte[][] unpack(int first, int count) {
    var strings = new byte[count][];
    Arrays.setAll(strings, i -> get(first + i));
    return strings;
  }
}
