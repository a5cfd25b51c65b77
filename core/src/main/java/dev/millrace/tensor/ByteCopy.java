package dev.millrace.tensor;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/// Copies strings, of which most are short.
final class ByteCopy {
  /// With so much room behind them, strings of up to this length are copied as two words, which is
  /// faster than copying their bytes.
  static final int PADDING = 2 * Long.BYTES;

  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private ByteCopy() {}

  /// Copies `length` bytes, and may overwrite those after them.
  static void append(byte[] source, int from, byte[] into, int at, int length) {
    if (length <= PADDING && source.length - from >= PADDING && into.length - at >= PADDING) {
      twoWords(source, from, into, at);
    } else {
      System.arraycopy(source, from, into, at, length);
    }
  }

  static void twoWords(byte[] source, int from, byte[] into, int at) {
    LONG.set(into, at, (long) LONG.get(source, from));
    LONG.set(into, at + Long.BYTES, (long) LONG.get(source, from + Long.BYTES));
  }
}
