package dev.millrace.parquet.page;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.parquet.format.Type;

/// Numbers where they lie in a page. Those of several pages are copied once, into one array.
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record PlainNumbers(Type type, byte[] bytes, int from, int count) {
  /// Returns the one array that some parts have as their values. Each is one of these, or an array.
  static Object joined(List<Object> parts) {
    if (parts.size() == 1 && !(parts.getFirst() instanceof PlainNumbers)) {
      return parts.getFirst();
    }
    Class<?> element =
        parts.getFirst() instanceof PlainNumbers plain
            ? plain.element()
            : parts.getFirst().getClass().componentType();
    Object all = Array.newInstance(element, parts.stream().mapToInt(PlainNumbers::countOf).sum());
    int at = 0;
    for (Object part : parts) {
      if (part instanceof PlainNumbers plain) {
        plain.copyTo(all, at);
      } else {
        System.arraycopy(part, 0, all, at, countOf(part));
      }
      at += countOf(part);
    }
    return all;
  }

  private static int countOf(Object part) {
    return part instanceof PlainNumbers plain ? plain.count : Array.getLength(part);
  }

  private Class<?> element() {
    return switch (type) {
      case INT32 -> int.class;
      case INT64 -> long.class;
      case FLOAT -> float.class;
      default -> double.class;
    };
  }

  private void copyTo(Object all, int at) {
    ByteBuffer stored = ByteBuffer.wrap(bytes).position(from).order(LITTLE_ENDIAN);
    switch (type) {
      case INT32 -> stored.asIntBuffer().get((int[]) all, at, count);
      case INT64 -> stored.asLongBuffer().get((long[]) all, at, count);
      case FLOAT -> stored.asFloatBuffer().get((float[]) all, at, count);
      default -> stored.asDoubleBuffer().get((double[]) all, at, count);
    }
  }
}
