package dev.millrace.columns;

import dev.millrace.access.PackedStrings;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/// The strings of one column while a batch is filled. Each is noted as a part of the record that
/// holds it, and they are all copied into one buffer at the end. Different threads may set
/// different strings.
public final class StringColumn {
    /// The empty string, with room after it so that it is packed as fast as any other.
  private static final byte[] BLANK = new byte[2 * Long.BYTES];

private static final byte[] EMPTY = {};

  /// Strings that are longer than this on average stay in arrays of their own. An object for each
  /// then costs little, and whoever decodes one needs no further copy.
  private static final int LONGEST_PACKED = 512;

  private static final int LARGEST_BUFFER = 1 << 30;
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final byte[][] sources;

  /// Each string's start in its source, in the high half, and its length, in the low half.
  private final long[] spans;

  StringColumn(int count) {
    sources = new byte[count][];
    spans = new long[count];
  }

  /// Sets one string of `array`, which is a string column or a `byte[][]`, to `source[from, to)`.
  /// Nobody may change the source until the batch is made.
  public static void store(Object array, int index, byte[] source, int from, int to) {
    if (array instanceof StringColumn column) {
      column.sources[index] = source;
      column.spans[index] = (long) from << 32 | (to - from);
    } else {
      ((byte[][]) array)[index] = from == to ? EMPTY : Arrays.copyOfRange(source, from, to);
    }
  }

  /// Copies `count` values of any type into `array`, which may be a string column.
  public static void copy(Object values, int from, Object array, int index, int count) {
    if (array instanceof StringColumn) {
      for (int i = 0; i < count; i++) {
        byte[] string = ((byte[][]) values)[from + i];
        store(array, index + i, string.length == 0 ? BLANK : string, 0, string.length);
      }
    } else {
      System.arraycopy(values, from, array, index, count);
    }
  }

  /// Returns the strings as [PackedStrings] or, if they are long, as a `byte[][]`.
  Object finish() {
    long total = 0;
    for (long span : spans) {
      total += (int) span;
    }
    if (total <= Math.min(LARGEST_BUFFER, (long) LONGEST_PACKED * spans.length)) {
      return pack((int) total);
    }
    for (int i = 0; i < spans.length; i++) {
      store(sources, i, sources[i], (int) (spans[i] >>> 32), (int) (spans[i] >>> 32) + (int) spans[i]);
    }
    return sources;
  }

  private PackedStrings pack(int total) {
    var bytes = new byte[total + 2 * Long.BYTES];
    var offsets = new int[spans.length + 1];
    int at = 0;
    for (int i = 0; i < spans.length; i++) {
      byte[] source = sources[i];
      int from = (int) (spans[i] >>> 32);
      int length = (int) spans[i];
      // Two words are copied faster than a few bytes. The next string overwrites what is too much.
      if (length <= 2 * Long.BYTES && source != null && source.length - from >= 2 * Long.BYTES) {
        LONG.set(bytes, at, (long) LONG.get(source, from));
        LONG.set(bytes, at + Long.BYTES, (long) LONG.get(source, from + Long.BYTES));
      } else if (length > 0) {
        System.arraycopy(source, from, bytes, at, length);
      }
      at += length;
      offsets[i + 1] = at;
    }
    return new PackedStrings(bytes, offsets);
  }
}
