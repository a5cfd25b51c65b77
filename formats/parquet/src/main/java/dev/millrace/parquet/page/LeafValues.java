package dev.millrace.parquet.page;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.millrace.error.DataException;
import dev.millrace.parquet.footer.Leaf;
import dev.millrace.tensor.CodedColumn;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Makes a column of a leaf's stored values: it leaves room for the nulls, and gives the values
/// their logical type.
final class LeafValues {
  private static final long JULIAN_DAY_OF_1970 = 2_440_588;
  private static final long NANOS_IN_A_DAY = 86_400_000_000_000L;

  /// With so much room behind them, short strings are copied as two words.
  private static final int SHORT = 2 * Long.BYTES;

  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);

  private LeafValues() {}

  /// Returns a column of `count` values, of which `parts` has those that are not null.
  static Column of(
      Leaf leaf, ColumnType type, List<Object> parts, int count, long @Nullable [] validity) {
    if (type.kind() == Kind.NULL) {
      return Column.nulls(type, count);
    }
    if (parts.getFirst() instanceof Spans || parts.getFirst() instanceof StringDictionary.Codes) {
      List<Object> spans =
          parts.stream()
              .map(part -> part instanceof StringDictionary.Codes codes ? codes.spans() : part)
              .toList();
      Column strings =
          strings(
                  type.kind().isString() ? type : ColumnType.of(Kind.BINARY),
                  spans,
                  count,
                  validity)
              .withValidity(validity);
      return type.kind().isString() ? strings : ofBytes(leaf, type, strings).withValidity(validity);
    }
    Object numbers =
        validity == null ? parts.getFirst() : spread(parts.getFirst(), count, validity);
    boolean asStored =
        type.kind() != Kind.DECIMAL && numbers.getClass() == type.kind().newArray(0).getClass();
    return (asStored ? Column.of(type, count, numbers) : ofIntegers(leaf, type, numbers, count))
        .withValidity(validity);
  }

  /// Returns the strings of a column that is in no list as codes, if all are in the dictionary.
  static Optional<CodedColumn> coded(ColumnType type, LeafRows rows) {
    if (!rows.values().stream().allMatch(StringDictionary.Codes.class::isInstance)) {
      return Optional.empty();
    }
    StringDictionary dictionary = ((StringDictionary.Codes) rows.values().getFirst()).dictionary();
    var indexes =
        (int[])
            PlainNumbers.joined(
                rows.values().stream()
                    .<Object>map(part -> ((StringDictionary.Codes) part).indexes())
                    .toList());
    long[] validity = rows.validity();
    return Optional.of(
        CodedColumn.of(
            dictionary.as(type),
            validity == null
                ? indexes
                : spread(indexes, rows.rows(), validity, dictionary.nullCode())));
  }

  // These loops go from one set bit to the next. They have no branch on a null, since nulls come at
  // random.

  private static int[] spread(int[] values, int count, long[] validity, int filling) {
    var all = new int[count];
    if (filling != 0) {
      Arrays.fill(all, filling);
    }
    for (int word = 0, value = 0; value < values.length; word++) {
      for (long bits = validity[word]; bits != 0; bits &= bits - 1) {
        all[word * Long.SIZE + Long.numberOfTrailingZeros(bits)] = values[value++];
      }
    }
    return all;
  }

  private static float[] spread(float[] values, int count, long[] validity) {
    var all = new float[count];
    for (int word = 0, value = 0; value < values.length; word++) {
      for (long bits = validity[word]; bits != 0; bits &= bits - 1) {
        all[word * Long.SIZE + Long.numberOfTrailingZeros(bits)] = values[value++];
      }
    }
    return all;
  }

  private static double[] spread(double[] values, int count, long[] validity) {
    var all = new double[count];
    for (int word = 0, value = 0; value < values.length; word++) {
      for (long bits = validity[word]; bits != 0; bits &= bits - 1) {
        all[word * Long.SIZE + Long.numberOfTrailingZeros(bits)] = values[value++];
      }
    }
    return all;
  }

  private static long[] spread(long[] values, int count, long[] validity) {
    var all = new long[count];
    for (int word = 0, value = 0; value < values.length; word++) {
      for (long bits = validity[word]; bits != 0; bits &= bits - 1) {
        all[word * Long.SIZE + Long.numberOfTrailingZeros(bits)] = values[value++];
      }
    }
    return all;
  }

  private static boolean[] spread(boolean[] values, int count, long[] validity) {
    var all = new boolean[count];
    for (int word = 0, value = 0; value < values.length; word++) {
      for (long bits = validity[word]; bits != 0; bits &= bits - 1) {
        all[word * Long.SIZE + Long.numberOfTrailingZeros(bits)] = values[value++];
      }
    }
    return all;
  }

  private static Object spread(Object values, int count, long[] validity) {
    return Array.getLength(values) == count
        ? values
        : switch (values) {
          case float[] floats -> spread(floats, count, validity);
          case double[] doubles -> spread(doubles, count, validity);
          case long[] longs -> spread(longs, count, validity);
          case int[] ints -> spread(ints, count, validity, 0);
          default -> spread((boolean[]) values, count, validity);
        };
  }

  static Column strings(
      ColumnType type, List<Object> parts, int count, long @Nullable [] validity) {
    long total = 0;
    int values = 0;
    for (Object part : parts) {
      for (long span : ((Spans) part).spans()) {
        total += (int) span;
      }
      values += ((Spans) part).spans().length;
    }
    PageSource.requireHoldable(total + SHORT);
    var bytes = new byte[(int) total + (count > 1 ? SHORT : 0)];
    var ends = new int[values + 1];
    int value = 0;
    for (Object part : parts) {
      copy((Spans) part, bytes, ends, value);
      value += ((Spans) part).spans().length;
    }
    if (validity == null || values == count) {
      return Column.strings(type, count, bytes, ends);
    }
    var offsets = new int[count + 1];
    for (int row = 0, given = 0; row < count; row++) {
      given += (int) (validity[row >>> 6] >>> row) & 1;
      offsets[row + 1] = ends[given];
    }
    return Column.strings(type, count, bytes, offsets);
  }

  private static void copy(Spans strings, byte[] into, int[] ends, int first) {
    byte[] source = strings.bytes();
    long[] spans = strings.spans();
    for (int i = 0, at = ends[first]; i < spans.length; i++) {
      int from = (int) (spans[i] >>> Integer.SIZE);
      int length = (int) spans[i];
      if (length <= SHORT && source.length - from >= SHORT && into.length - at >= SHORT) {
        LONG.set(into, at, (long) LONG.get(source, from));
        LONG.set(into, at + Long.BYTES, (long) LONG.get(source, from + Long.BYTES));
      } else {
        System.arraycopy(source, from, into, at, length);
      }
      at += length;
      ends[first + i + 1] = at;
    }
  }

  /// Makes narrow integers, times of day and decimals.
  private static Column ofIntegers(Leaf leaf, ColumnType type, Object stored, int count) {
    var column = new ColumnBuilder(type, count);
    ByteBuffer unscaled = ByteBuffer.allocate(Long.BYTES);
    for (int row = 0; row < count; row++) {
      long value = stored instanceof int[] ints ? ints[row] : ((long[]) stored)[row];
      if (type.kind() == Kind.DECIMAL) {
        column.setBytes(row, unscaled.putLong(0, value).array(), 0, Long.BYTES);
      } else if (!column.setLong(row, value)) {
        throw new DataException(
            "'"
                + leaf.name()
                + "' is "
                + value
                + " here, which its own type "
                + type
                + " cannot hold");
      }
    }
    return column.build(count);
  }

  /// Makes floats of 16 bits, and INT96 timestamps.
  private static Column ofBytes(Leaf leaf, ColumnType type, Column strings) {
    ByteBuffer bytes = ByteBuffer.wrap((byte[]) strings.values()).order(LITTLE_ENDIAN);
    Object values = type.kind().newArray(strings.length());
    for (int row = 0; row < strings.length(); row++) {
      if (strings.isNull(row)) {
        continue;
      }
      int at = strings.start(row);
      if (values instanceof short[] halves) {
        halves[row] = bytes.getShort(at);
      } else {
        ((long[]) values)[row] =
            ticks(
                leaf, type, bytes.getInt(at + Long.BYTES) - JULIAN_DAY_OF_1970, bytes.getLong(at));
      }
    }
    return Column.of(type, strings.length(), values);
  }

  private static long ticks(Leaf leaf, ColumnType type, long days, long nanos) {
    if (type.scale()
        == 6) { // Spark lets this sum overflow when it writes far dates, so letting it overflow
      // again restores them.
      return days * (NANOS_IN_A_DAY / 1000) + Math.floorDiv(nanos, 1000);
    }
    try {
      return Math.addExact(Math.multiplyExact(days, NANOS_IN_A_DAY), nanos);
    } catch (ArithmeticException _) {
      throw new DataException(
          "'"
              + leaf.name()
              + "' is on day "
              + days
              + " from 1970 here, which "
              + type
              + " cannot hold");
    }
  }
}
