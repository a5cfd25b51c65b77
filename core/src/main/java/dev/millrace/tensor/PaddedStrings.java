package dev.millrace.tensor;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/// Short strings, each filled up with zeros to the same number of words, as NumPy holds them. A
/// string that is picked at random then costs one cache miss, and no offset.
///
/// @param words the bytes in little-endian order
/// @param each the number of words in one string
/// @param isExact whether no string ends in a zero byte, which this form loses
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record PaddedStrings(long[] words, int each, boolean isExact) {
  /// Longer strings would take much more memory if they were all as long as the longest.
  public static final int MOST_SCATTERED_WORDS = 3;

  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);

  /// For each length below a word's, the bits of so many bytes.
  private static final long[] MASKS =
      LongStream.range(0, Long.BYTES).map(length -> (1L << (length * Byte.SIZE)) - 1).toArray();

  /// For each length, the bits of so many bytes in a first word and in a second.
  private static final long[] PAIR_MASKS =
      IntStream.range(0, 64)
          .map(at -> at / 2 - at % 2 * Long.BYTES)
          .mapToLong(length -> length >= Long.BYTES ? -1 : MASKS[Math.max(0, length)])
          .toArray();

  /// Writes `count` strings of a column from the row `first`, none of which is longer than `each`
  /// words, to the start of `words`.
  public static PaddedStrings of(Column strings, int first, int count, int each, long[] words) {
    var bytes = (byte[]) strings.values;
    int[] offsets = strings.offsets;
    for (int word = 0; word < each; word++) {
      for (int i = 0; i < count; i++) {
        int from = offsets[first + i] + word * Long.BYTES;
        words[i * each + word] = wordAt(bytes, from, offsets[first + i + 1] - from);
      }
    }
    int zeros = 0;
    for (int row = first; row < first + count && bytes.length > 0; row++) {
      int last = offsets[row + 1] - 1;
      zeros |= ((bytes[last & ~(last >> 31)] & 0xff) - 1) & ~(last - offsets[row]);
    }
    return new PaddedStrings(words, each, zeros >= 0);
  }

  /// Writes some rows of a column to their `places` in `words`, and returns whether none ends in a
  /// zero byte. No string is longer than `each` words, which is at most [#MOST_SCATTERED_WORDS].
  public static boolean scatter(Column strings, int[] rows, int each, long[] words, int[] places) {
    var bytes = (byte[]) strings.values;
    int[] offsets = strings.offsets;
    int lastWhole = bytes.length - 2 * Long.BYTES;
    int zeros = 0;
    for (int i = 0; i < places.length && bytes.length > 0; i++) {
      int from = offsets[rows[i]];
      int length = offsets[rows[i] + 1] - from;
      int at = places[i] * each;
      if (each == 2 && from <= lastWhole) {
        words[at + 1] =
            (long) WORD.get(bytes, from + Long.BYTES) & PAIR_MASKS[(2 * length + 1) & 63];
        words[at] = (long) WORD.get(bytes, from) & PAIR_MASKS[(2 * length) & 63];
      } else {
        for (int word = 0; word < each; word++) {
          words[at + word] = wordAt(bytes, from + word * Long.BYTES, length - word * Long.BYTES);
        }
      }
      int last = from + length - 1;
      zeros |= ((bytes[last & ~(last >> 31)] & 0xff) - 1) & -length;
    }
    return zeros >= 0;
  }

  /// Returns so many bytes as a word, or 8 if they are more. It does not branch on their number.
  private static long wordAt(byte[] bytes, int from, int length) {
    int left = length & ~(length >> 31);
    long read =
        from <= bytes.length - Long.BYTES ? (long) WORD.get(bytes, from) : lastWord(bytes, from);
    return read & (MASKS[left & 7] | (7 - left) >> 31);
  }

  private static long lastWord(byte[] bytes, int from) {
    long word = 0;
    for (int at = bytes.length - 1; at >= from; at--) {
      word = word << Byte.SIZE | (bytes[at] & 0xff);
    }
    return word;
  }
}
