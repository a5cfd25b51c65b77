package dev.millrace.tensor;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.stream.LongStream;

/// Short strings, each filled up with zeros to the same number of words, as NumPy holds them. A
/// string that is picked at random then costs one cache miss, and no offset.
///
/// @param words the bytes in little-endian order
/// @param each the number of words in one string
/// @param isExact whether no string ends in a zero byte, which this form loses
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record PaddedStrings(long[] words, int each, boolean isExact) {
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);

  /// For each length below a word's, the bits of so many bytes.
  private static final long[] MASKS =
      LongStream.range(0, Long.BYTES).map(length -> (1L << (length * Byte.SIZE)) - 1).toArray();

  /// Writes `count` strings of a column from the row `first`, none of which is longer than `each`
  /// words, to the start of `words`.
  public static PaddedStrings of(Column strings, int first, int count, int each, long[] words) {
    var bytes = (byte[]) strings.values;
    int[] offsets = strings.offsets;
    // Whole words are copied and masked, with no branch on a string's length.
    for (int word = 0; word < each; word++) {
      for (int i = 0; i < count; i++) {
        int from = offsets[first + i] + word * Long.BYTES;
        int left = offsets[first + i + 1] - from;
        left &= ~(left >> 31);
        long read =
            from <= bytes.length - Long.BYTES
                ? (long) WORD.get(bytes, from)
                : lastWord(bytes, from);
        words[i * each + word] = read & (MASKS[left & 7] | (7 - left) >> 31);
      }
    }
    int zeros = 0;
    for (int row = first; row < first + count && bytes.length > 0; row++) {
      int last = offsets[row + 1] - 1;
      zeros |= ((bytes[last & ~(last >> 31)] & 0xff) - 1) & ~(last - offsets[row]);
    }
    return new PaddedStrings(words, each, zeros >= 0);
  }

  private static long lastWord(byte[] bytes, int from) {
    return from >= bytes.length
        ? 0
        : (long) WORD.get(Arrays.copyOfRange(bytes, from, from + Long.BYTES), 0);
  }
}
