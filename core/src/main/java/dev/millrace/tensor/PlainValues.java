package dev.millrace.tensor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.error.DataException;
import dev.millrace.tensor.ColumnType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Reads single values of a [Column], as numbers or as plain Java objects.
final class PlainValues {
  private static final long NANOS_IN_A_SECOND = 1_000_000_000;

  private PlainValues() {}

  static long powerOfTen(int digits) {
    return Math.powExact(10L, digits);
  }

  /// Returns an integer, a boolean or the ticks of a time. A uint64 keeps its bits.
  static long integer(Column column, int row) {
    boolean unsigned = column.type.kind().isUnsigned();
    return switch (column.values) {
      case long[] longs -> longs[row];
      case int[] ints -> unsigned ? Integer.toUnsignedLong(ints[row]) : ints[row];
      case short[] shorts -> unsigned ? Short.toUnsignedLong(shorts[row]) : shorts[row];
      case byte[] bytes -> unsigned ? Byte.toUnsignedLong(bytes[row]) : bytes[row];
      default -> ((boolean[]) column.values)[row] ? 1 : 0;
    };
  }

  static double floating(Column column, int row) {
    return switch (column.type.kind()) {
      case FLOAT16 -> Float.float16ToFloat(((short[]) column.values)[row]);
      case BFLOAT16 -> Float.intBitsToFloat(((short[]) column.values)[row] << Short.SIZE);
      case FLOAT32 -> ((float[]) column.values)[row];
      default -> ((double[]) column.values)[row];
    };
  }

  /// Returns a decimal or an integer exactly.
  static BigDecimal exact(Column column, int row) {
    if (column.type.kind() != Kind.DECIMAL) {
      long bits = integer(column, row);
      return column.type.kind() == Kind.UINT64
          ? new BigDecimal(Long.toUnsignedString(bits))
          : BigDecimal.valueOf(bits);
    }
    int length = column.offsets[row + 1] - column.offsets[row];
    return new BigDecimal(
        length == 0
            ? BigInteger.ZERO
            : new BigInteger((byte[]) column.values, column.offsets[row], length),
        column.type.scale());
  }

  static @Nullable Object of(Column column, int row) {
    if (column.isNull(row)) {
      return null;
    }
    return switch (column.type.kind()) {
      case NULL -> null;
      case BOOL -> integer(column, row) != 0;
      case INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32 -> integer(column, row);
      case UINT64 -> exact(column, row).toBigInteger();
      case FLOAT32 -> (float) floating(column, row);
      case FLOAT16, BFLOAT16, FLOAT64 -> floating(column, row);
      case DECIMAL -> exact(column, row);
      case DATE -> LocalDate.ofEpochDay(integer(column, row));
      case DURATION -> duration(column, row);
      case TIME -> LocalTime.MIDNIGHT.plus(duration(column, row));
      case TIMESTAMP -> timestamp(column, row);
      case TEXT, BINARY, JSON ->
          Arrays.copyOfRange((byte[]) column.values, column.start(row), column.start(row + 1));
      case UUID -> {
        ByteBuffer bytes = ByteBuffer.wrap((byte[]) column.values).position(column.start(row));
        yield new java.util.UUID(bytes.getLong(), bytes.getLong());
      }
      case LIST, FIXED_LIST ->
          IntStream.range(column.start(row), column.start(row + 1))
              .mapToObj(item -> of(column.children.getFirst(), item))
              .toList();
      case STRUCT -> {
        var fields = new LinkedHashMap<String, @Nullable Object>();
        for (int c = 0; c < column.children.size(); c++) {
          fields.put(column.type.children().get(c).name(), of(column.children.get(c), row));
        }
        yield fields;
      }
      case MAP -> {
        var entries = new LinkedHashMap<@Nullable Object, @Nullable Object>();
        List<Column> pair = column.children.getFirst().children;
        for (int item = column.start(row); item < column.start(row + 1); item++) {
          Object key = of(pair.getFirst(), item);
          entries.put(
              key instanceof byte[] text ? new String(text, UTF_8) : key, of(pair.getLast(), item));
        }
        yield entries;
      }
    };
  }

  private static Object timestamp(Column column, int row) {
    try {
      Instant instant = Instant.EPOCH.plus(duration(column, row));
      return column.type.zone().isEmpty()
          ? LocalDateTime.ofInstant(instant, ZoneOffset.UTC)
          : instant;
    } catch (DateTimeException _) {
      throw new DataException(
          "the timestamp " + integer(column, row) + " is over a billion years away");
    }
  }

  private static Duration duration(Column column, int row) {
    long ticks = integer(column, row);
    long inASecond = powerOfTen(column.type.scale());
    return Duration.ofSeconds(
        Math.floorDiv(ticks, inASecond),
        Math.floorMod(ticks, inASecond) * (NANOS_IN_A_SECOND / inASecond));
  }
}
