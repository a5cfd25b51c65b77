package dev.millrace.spark;

import dev.millrace.error.DataException;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.tfrecord.Examples;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/// Turns Spark's rows into `Example`s and back. A struct's fields are the features `parent.child`.
final class RowCodec implements Serializable {
  private static final long serialVersionUID = 1;

  /// A column, or a field of a struct.
  ///
  /// @param cell null if it is a struct or an array of them
  /// @param fields those of that struct
  private record Node(String name, StructField field, @Nullable CellCodec cell, List<Node> fields)
      implements Serializable {
    static List<Node> fieldsOf(String prefix, StructType struct, boolean inArray) {
      return Arrays.stream(struct.fields())
          .map(field -> of(prefix + field.name(), field, inArray))
          .toList();
    }

    private static Node of(String name, StructField field, boolean inArray) {
      DataType type =
          field.dataType() instanceof ArrayType array && !inArray
              ? array.elementType()
              : field.dataType();
      if (type instanceof StructType struct && struct.nonEmpty()) {
        return new Node(
            name,
            field,
            null,
            fieldsOf(name + ".", struct, inArray || field.dataType() instanceof ArrayType));
      }
      if (type instanceof ArrayType) {
        throw CellCodec.refusal(name, field.dataType());
      }
      var cell = new CellCodec(name, type);
      var _ = cell.dtype();
      return new Node(name, field, cell, List.of());
    }

    boolean isArray() {
      return field.dataType() instanceof ArrayType;
    }

    Stream<CellCodec> cells() {
      return cell != null ? Stream.of(cell) : fields.stream().flatMap(Node::cells);
    }
  }

  @SuppressWarnings("serial") // The list is.
  private final List<Node> columns;

  /// Checks that an `Example` can hold every column.
  RowCodec(StructType schema) {
    columns = Node.fieldsOf("", schema, false);
    var names = new HashSet<String>();
    columns.stream()
        .flatMap(Node::cells)
        .filter(cell -> !names.add(cell.name()))
        .findFirst()
        .ifPresent(cell -> {
          throw new IllegalArgumentException(
              "a column's name is used twice: '" + cell.name() + "'");
        });
  }

  byte[] toExample(org.apache.spark.sql.Row source, Rounding rounding) {
    var lists = new LinkedHashMap<CellCodec, List<Object>>();
    collect(columns, source, false, lists);
    Row row = Row.empty();
    for (Map.Entry<CellCodec, List<Object>> list : lists.entrySet()) {
      row = row.with(list.getKey().name(), list.getKey().toList(list.getValue(), rounding));
    }
    return Examples.toBytes(row);
  }

  private static void collect(
      List<Node> fields,
      org.apache.spark.sql.Row struct,
      boolean inArray,
      Map<CellCodec, List<Object>> lists) {
    for (int i = 0; i < fields.size(); i++) {
      Node node = fields.get(i);
      if (struct.isNullAt(i) && !inArray) {
        continue;
      }
      if (node.isArray()) {
        node.cells().forEach(cell -> lists.put(cell, new ArrayList<>()));
      }
      for (Object value :
          node.isArray() ? struct.getList(i) : Collections.singletonList(struct.get(i))) {
        if (value == null) {
          throw new DataException("an array in the column '" + node.name + "' holds a null");
        }
        if (node.cell != null) {
          lists.computeIfAbsent(node.cell, _ -> new ArrayList<>()).add(value);
        } else {
          collect(node.fields, (org.apache.spark.sql.Row) value, inArray || node.isArray(), lists);
        }
      }
    }
  }

  /// Parses one record.
  ///
  /// @param javaTime whether Spark is set to use the classes of `java.time`
  org.apache.spark.sql.Row toRow(byte[] record, boolean javaTime) {
    return new Reading(Examples.parse(record), javaTime).struct(columns, -1);
  }

  private record Reading(Row example, boolean javaTime) {
    /// Returns a struct, which is number `item` of an array, or is in none if that is -1.
    org.apache.spark.sql.Row struct(List<Node> fields, int item) {
      return RowFactory.create(
          fields.stream()
              .map(node -> item >= 0 ? value(node, item) : outsideArrays(node))
              .toArray());
    }

    private @Nullable Object outsideArrays(Node node) {
      if (node.field.nullable()
          && node.cells().allMatch(cell -> example.find(cell.name()).isEmpty())) {
        return null;
      }
      if (!node.isArray()) {
        if (node.cell != null) {
          require(node, node.cell, 1);
        }
        return value(node, -1);
      }
      int size =
          node.cells()
              .flatMap(cell -> example.find(cell.name()).stream())
              .findFirst()
              .map(Tensor::size)
              .orElse(0);
      node.cells().forEach(cell -> require(node, cell, size));
      return IntStream.range(0, size).mapToObj(item -> value(node, item)).toArray();
    }

    private Object value(Node node, int item) {
      return node.cell == null
          ? struct(node.fields, item)
          : node.cell.toCell(example.find(node.name).orElseThrow(), Math.max(0, item), javaTime);
    }

    private void require(Node column, CellCodec cell, int size) {
      Tensor list = example.find(cell.name()).orElse(null);
      if (list == null || list.dtype() != cell.dtype() || list.size() != size) {
        throw new DataException(
            "'"
                + cell.name()
                + "' is "
                + (list == null ? "missing" : list.dtype() + "" + list.shape())
                + ", and its column is "
                + column.field.dataType().simpleString());
      }
    }
  }
}
