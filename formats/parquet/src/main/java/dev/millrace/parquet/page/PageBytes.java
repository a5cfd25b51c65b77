package dev.millrace.parquet.page;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.millrace.error.DataException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;

/// A place in the bytes of a page. Reading past the end throws `IndexOutOfBoundsException`.
final class PageBytes {
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, LITTLE_ENDIAN);

  final byte[] bytes;
  final int end;
  int at;

  PageBytes(byte[] bytes, int from, int end) {
    Objects.checkFromToIndex(from, end, bytes.length);
    this.bytes = bytes;
    this.at = from;
    this.end = end;
  }

  PageBytes(byte[] bytes) {
    this(bytes, 0, bytes.length);
  }

  static DataException damaged(String why) {
    return new DataException("a page is damaged: " + why);
  }

  /// Moves past `count` bytes, and returns where they start.
  int take(long count) {
    Objects.checkFromIndexSize(at, count, end);
    at += (int) count;
    return at - (int) count;
  }

  /// Moves past `count` bytes, and returns them.
  PageBytes part(long count) {
    int from = take(count);
    return new PageBytes(bytes, from, at);
  }

  int readByte() {
    return bytes[take(1)] & 0xff;
  }

  int readInt() {
    return (int) INT.get(bytes, take(Integer.BYTES));
  }

  long readVarint() {
    long value = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      int next = readByte();
      value |= (long) (next & 0x7f) << shift;
      if (next < 0x80) {
        return value;
      }
    }
    throw damaged("a number in it has no end");
  }

  long readZigzag() {
    long value = readVarint();
    return (value >>> 1) ^ -(value & 1);
  }

  /// Returns at least 57 bits from the bit `position`, with zeros past the end of the array.
  static long bitsAt(byte[] bytes, long position) {
    int index = (int) (position >>> 3);
    if (index <= bytes.length - Long.BYTES) {
      return (long) LONG.get(bytes, index) >>> (position & 7);
    }
    long word = 0;
    for (int i = index; i < bytes.length; i++) {
      word |= (bytes[i] & 0xffL) << (8 * (i - index));
    }
    return word >>> (position & 7);
  }
}
