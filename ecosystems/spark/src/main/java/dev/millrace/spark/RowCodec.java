package dev.millrace.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.error.DataException;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.tfrecord.Examples;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/// Turns Spark's rows into `Example`s and back.
record RowCodec(StructType schema) implements Serializable {
  RowCodec {
    Arrays.stream(schema.fields()).forEach(RowCodec::listOf);
    if (Set.copyOf(Arrays.asList(schema.fieldNames())).size() < schema.size()) {
      throw new IllegalArgumentException(
          "a column's name is used twice in " + Arrays.toString(schema.fieldNames()));
    }
  }

  private static String typeOf(StructField column) {
    DataType type =
        column.dataType() instanceof ArrayType array ? array.elementType() : column.dataType();
    return type.typeName();
  }

  private static DType listOf(StructField column) {
    return switch (typeOf(column)) {
      case "long", "integer", "short", "byte", "boolean" -> DType.INT64;
      case "float", "double" -> DType.FLOAT32;
      case "string", "binary" -> DType.BYTES;
      default ->
          throw new IllegalArgumentException(
              "an Example cannot hold the column '"
                  + column.name()
                  + "' of type "
                  + column.dataType().simpleString()
                  + "; cast or drop it");
    };
  }

  byte[] toExample(org.apache.spark.sql.Row source) {
    Row row = Row.empty();
    for (int c = 0; c < schema.size(); c++) {
      StructField column = schema.fields()[c];
      if (!source.isNullAt(c)) {
        List<?> values =
            column.dataType() instanceof ArrayType ? source.getList(c) : List.of(source.get(c));
        if (values.stream().anyMatch(Objects::isNull)) {
          throw new DataException("an array in the column '" + column.name() + "' holds a null");
        }
        row =
            row.with(
                column.name(),
                switch (listOf(column)) {
                  case INT64 ->
                      LongTensor.wrap(
                          values.stream()
                              .mapToLong(value ->
                                  value instanceof Boolean flag
                                      ? (flag ? 1 : 0)
                                      : ((Number) value).longValue())
                              .toArray());
                  case FLOAT32 ->
                      DoubleTensor.wrap(
                          values.stream()
                              .mapToDouble(value -> ((Number) value).doubleValue())
                              .toArray());
                  default ->
                      BytesTensor.of(
                          values.stream()
                              .map(value ->
                                  value instanceof String text
                                      ? text.getBytes(UTF_8)
                                      : (byte[]) value)
                              .toList());
                });
      }
    }
    return Examples.toBytes(row);
  }

  org.apache.spark.sql.Row toRow(byte[] record) {
    Row example = Examples.parse(record);
    var cells = new Object[schema.size()];
    for (int c = 0; c < cells.length; c++) {
      StructField column = schema.fields()[c];
      Tensor list = example.find(column.name()).orElse(null);
      boolean array = column.dataType() instanceof ArrayType;
      if (list == null
          ? !column.nullable()
          : list.dtype() != listOf(column) || (!array && list.size() != 1)) {
        throw new DataException(
            "'"
                + column.name()
                + "' is "
                + (list == null ? "missing" : list.dtype() + "" + list.shape())
                + ", and its column is "
                + column.dataType().simpleString());
      }
      if (list != null) {
        List<Object> values =
            IntStream.range(0, list.size()).mapToObj(i -> cell(column, list, i)).toList();
        cells[c] = array ? values.toArray() : values.getFirst();
      }
    }
    return RowFactory.create(cells);
  }

  private static Object cell(StructField column, Tensor list, int index) {
    String type = typeOf(column);
    if (list instanceof FloatTensor floats) {
      return type.equals("float")
          ? (Object) floats.get(index)
          : (Object) (double) floats.get(index);
    }
    if (list instanceof BytesTensor strings) {
      byte[] bytes = strings.get(index);
      String text = type.equals("string") ? new String(bytes, UTF_8) : null;
      if (text != null && !Arrays.equals(text.getBytes(UTF_8), bytes)) {
        throw new DataException("'" + column.name() + "' is not UTF-8; read it as binary");
      }
      return text != null ? text : bytes;
    }
    long value = ((LongTensor) list).get(index);
    return switch (type) {
      case String kind when kind.equals("long") -> value;
      case String kind when kind.equals("integer") && value == (int) value -> (int) value;
      case String kind when kind.equals("short") && value == (short) value -> (short) value;
      case String kind when kind.equals("byte") && value == (byte) value -> (byte) value;
      case String kind when kind.equals("boolean") && value >>> 1 == 0 -> value == 1;
      default ->
          throw new DataException(
              "'"
                  + column.name()
                  + "' is "
                  + value
                  + ", which its column of type "
                  + type
                  + " cannot hold");
    };
  }
}
