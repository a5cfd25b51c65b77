package dev.millrace.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.error.DataException;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Tensor;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;

/// Turns the values of one of Spark's simple types into a list of an `Example`, and back.
///
/// @param name the feature's name
record CellCodec(String name, DataType type) implements Serializable {
  /// int64 holds every whole number of so many digits.
  private static final int WHOLE_DIGITS = 18;

  /// Returns the type of the list.
  ///
  /// @throws IllegalArgumentException if there is none
  DType dtype() {
    if (type instanceof DecimalType decimal) {
      return decimal.scale() == 0 && decimal.precision() <= WHOLE_DIGITS
          ? DType.INT64
          : DType.FLOAT32;
    }
    return switch (type.typeName()) {
      case "long", "integer", "short", "byte", "boolean", "date", "timestamp", "timestamp_ntz" ->
          DType.INT64;
      case "float", "double" -> DType.FLOAT32;
      case "string", "binary" -> DType.BYTES;
      default -> throw refusal(name, type);
    };
  }

  static IllegalArgumentException refusal(String name, DataType type) {
    return new IllegalArgumentException(
        "an Example cannot hold the column '"
            + name
            + "' of type "
            + type.simpleString()
            + "; cast or drop it");
  }

  Tensor toList(List<Object> values, Rounding rounding) {
    return switch (dtype()) {
      case INT64 -> LongTensor.wrap(values.stream().mapToLong(CellCodec::whole).toArray());
      case FLOAT32 ->
          DoubleTensor.wrap(
              values.stream().mapToDouble(value -> narrow((Number) value, rounding)).toArray());
      default ->
          BytesTensor.of(
              values.stream()
                  .map(
                      value -> value instanceof String text ? text.getBytes(UTF_8) : (byte[]) value)
                  .toList());
    };
  }

  private static long whole(Object value) {
    return switch (value) {
      case Boolean flag -> flag ? 1 : 0;
      case Number number -> number.longValue();
      case LocalDateTime local -> DateTimeUtils.localDateTimeToMicros(local);
      case Instant instant -> DateTimeUtils.instantToMicros(instant);
      case Timestamp stamp -> DateTimeUtils.fromJavaTimestamp(stamp);
      default -> DateTimeUtils.anyToDays(value);
    };
  }

  private float narrow(Number value, Rounding rounding) {
    float narrow = value.floatValue();
    if (Float.isInfinite(narrow) && Double.isFinite(value.doubleValue())) {
      throw new DataException(
          "'" + name + "' is " + value + ", which is too large for an Example's float32");
    }
    boolean exact =
        value instanceof BigDecimal decimal
            ? decimalOf(narrow).compareTo(decimal) == 0
            : narrow == value.doubleValue() || Float.isNaN(narrow);
    if (!exact && rounding == Rounding.REFUSE) {
      throw new DataException(
          "an Example holds float32, which would change the value "
              + value
              + " of '"
              + name
              + "'; allow that with Rounding.TO_FLOAT32");
    }
    return narrow;
  }

  private BigDecimal decimalOf(float value) {
    return new BigDecimal(Float.toString(value))
        .setScale(((DecimalType) type).scale(), RoundingMode.HALF_EVEN);
  }

  /// Returns one item of `list`, which is of [#dtype].
  ///
  /// @param javaTime whether Spark is set to use the classes of `java.time`
  Object toCell(Tensor list, int index, boolean javaTime) {
    return switch (list) {
      case FloatTensor floats -> ofFloat(floats.get(index));
      case BytesTensor strings -> ofBytes(strings.get(index));
      default -> ofWhole(((LongTensor) list).get(index), javaTime);
    };
  }

  private Object ofFloat(float value) {
    if (!(type instanceof DecimalType)) {
      return type.typeName().equals("float") ? (Object) value : (Object) (double) value;
    }
    if (!Float.isFinite(value)) {
      throw misfit(value);
    }
    return fitting(decimalOf(value));
  }

  private BigDecimal fitting(BigDecimal value) {
    if (value.precision() > ((DecimalType) type).precision()) {
      throw misfit(value);
    }
    return value;
  }

  private Object ofBytes(byte[] bytes) {
    String text = type.typeName().equals("string") ? new String(bytes, UTF_8) : null;
    if (text != null && !Arrays.equals(text.getBytes(UTF_8), bytes)) {
      throw new DataException("'" + name + "' is not UTF-8; read it as binary");
    }
    return text != null ? text : bytes;
  }

  private Object ofWhole(long value, boolean javaTime) {
    if (type instanceof DecimalType) {
      return fitting(BigDecimal.valueOf(value));
    }
    return switch (type.typeName()) {
      case "long" -> value;
      case "timestamp" ->
          javaTime ? DateTimeUtils.microsToInstant(value) : DateTimeUtils.toJavaTimestamp(value);
      case "timestamp_ntz" -> DateTimeUtils.microsToLocalDateTime(value);
      case String kind when kind.equals("date") && value == (int) value ->
          javaTime ? LocalDate.ofEpochDay(value) : DateTimeUtils.toJavaDate((int) value);
      case String kind when kind.equals("integer") && value == (int) value -> (int) value;
      case String kind when kind.equals("short") && value == (short) value -> (short) value;
      case String kind when kind.equals("byte") && value == (byte) value -> (byte) value;
      case String kind when kind.equals("boolean") && value >>> 1 == 0 -> value == 1;
      default -> throw misfit(value);
    };
  }

  private DataException misfit(Object value) {
    return new DataException(
        "'"
            + name
            + "' is "
            + value
            + ", which its column of type "
            + type.simpleString()
            + " cannot hold");
  }
}
