package dev.millrace.delta;

import dev.millrace.error.DataException;
import dev.millrace.format.ValueRange;
import dev.millrace.parquet.snapshot.TableColumn;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.columns.Literals;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.util.ColumnMapping;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.BinaryType;
import io.delta.kernel.types.BooleanType;
import io.delta.kernel.types.ByteType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.DateType;
import io.delta.kernel.types.DecimalType;
import io.delta.kernel.types.DoubleType;
import io.delta.kernel.types.FloatType;
import io.delta.kernel.types.IntegerType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.ShortType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.types.TimestampNTZType;
import io.delta.kernel.types.TimestampType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// A table's columns, with their names in the files and in the log.
final class DeltaSchema {
  private static final int MICROSECONDS = 6;

  private final ColumnMapping.ColumnMappingMode mode;
  private final List<TableColumn> columns;
  private final Schema schema;
  private final List<String> partitions;

  /// The names under which the log has each column, from the outermost struct.
  private final Map<String, List<String>> physical = new HashMap<>();

  DeltaSchema(SnapshotImpl snapshot) {
    this.mode = ColumnMapping.getColumnMappingMode(snapshot.getTableProperties());
    this.columns = columnsOf(snapshot.getSchema(), mode);
    this.schema = new Schema(columns.stream().map(TableColumn::field).toList());
    this.partitions =
        snapshot.getPartitionColumnNames().stream()
            .map(name ->
                schema.names().stream().filter(name::equalsIgnoreCase).findFirst().orElseThrow())
            .toList();
    addNames(snapshot.getSchema(), "", List.of());
  }

  private void addNames(StructType struct, String prefix, List<String> above) {
    for (StructField field : struct.fields()) {
      List<String> names =
          Stream.concat(above.stream(), Stream.of(storedName(field, mode))).toList();
      physical.putIfAbsent(prefix + field.getName(), names);
      if (field.getDataType() instanceof StructType inner) {
        addNames(inner, prefix + field.getName() + ".", names);
      }
    }
  }

  private static String storedName(StructField field, ColumnMapping.ColumnMappingMode mode) {
    return mode == ColumnMapping.ColumnMappingMode.NONE
        ? field.getName()
        : ColumnMapping.getPhysicalName(field);
  }

  static List<TableColumn> columnsOf(StructType struct, ColumnMapping.ColumnMappingMode mode) {
    return struct.fields().stream()
        .map(field ->
            columnOf(
                    field.getName(),
                    field.getDataType(),
                    mode == ColumnMapping.ColumnMappingMode.ID
                        ? ColumnMapping.getColumnId(field)
                        : -1,
                    List.of(storedName(field, mode)),
                    mode)
                .required(!field.isNullable()))
        .toList();
  }

  private static TableColumn columnOf(
      String name,
      DataType type,
      int id,
      List<String> stored,
      ColumnMapping.ColumnMappingMode mode) {
    BiFunction<String, DataType, TableColumn> inner =
        (own, ownType) -> columnOf(own, ownType, -1, List.of(), mode);
    return switch (type) {
      case StructType struct ->
          TableColumn.of(name, Kind.STRUCT, id, stored, columnsOf(struct, mode));
      case ArrayType list ->
          TableColumn.of(
              name,
              Kind.LIST,
              id,
              stored,
              List.of(
                  inner.apply("element", list.getElementType()).required(!list.containsNull())));
      case MapType map ->
          TableColumn.of(
              name,
              Kind.MAP,
              id,
              stored,
              List.of(
                  inner.apply("key", map.getKeyType()).required(true),
                  inner.apply("value", map.getValueType()).required(!map.isValueContainsNull())));
      default ->
          typeOf(type)
              .map(own -> TableColumn.of(name, own, id, stored))
              .orElseGet(() ->
                  TableColumn.of(name, ColumnType.of(Kind.BINARY), id, stored)
                      .refused("the type " + type));
    };
  }

  private static Optional<ColumnType> typeOf(DataType type) {
    return Optional.ofNullable(
        switch (type) {
          case BooleanType _ -> ColumnType.of(Kind.BOOL);
          case ByteType _ -> ColumnType.of(Kind.INT8);
          case ShortType _ -> ColumnType.of(Kind.INT16);
          case IntegerType _ -> ColumnType.of(Kind.INT32);
          case LongType _ -> ColumnType.of(Kind.INT64);
          case FloatType _ -> ColumnType.of(Kind.FLOAT32);
          case DoubleType _ -> ColumnType.of(Kind.FLOAT64);
          case StringType _ -> ColumnType.of(Kind.TEXT);
          case BinaryType _ -> ColumnType.of(Kind.BINARY);
          case DateType _ -> ColumnType.of(Kind.DATE);
          case DecimalType decimal ->
              ColumnType.decimal(decimal.getPrecision(), decimal.getScale());
          case TimestampType _ -> ColumnType.time(Kind.TIMESTAMP, MICROSECONDS, "UTC");
          case TimestampNTZType _ -> ColumnType.time(Kind.TIMESTAMP, MICROSECONDS, "");
          default -> null;
        });
  }

  List<TableColumn> columns() {
    return columns;
  }

  List<String> physicalPath(String column) {
    return physical.getOrDefault(column, List.of());
  }

  Kind kindOf(String column) {
    return schema.find(column).map(field -> field.type().kind()).orElse(Kind.NULL);
  }

  /// Reads a file's partition values, which the log has as text. An empty one is null.
  Map<String, ValueRange> partition(Map<String, String> stored) {
    return partitions.stream()
        .collect(
            Collectors.toUnmodifiableMap(
                name -> name,
                name -> {
                  String key = physicalPath(name).getFirst();
                  String text =
                      stored.containsKey(key)
                          ? stored.get(key)
                          : stored.keySet().stream()
                              .filter(key::equalsIgnoreCase)
                              .findFirst()
                              .map(stored::get)
                              .orElse(null);
                  return ValueRange.of(
                      text == null || text.isEmpty()
                          ? null
                          : valueOf(text, kindOf(name))
                              .orElseThrow(() ->
                                  new DataException(
                                      "the partition value '"
                                          + text
                                          + "' does not fit the column '"
                                          + name
                                          + "'")));
                }));
  }

  /// The shortest text of a float32 is not that of the same float64.
  private static Optional<Object> valueOf(String text, Kind kind) {
    return Literals.parse(text, kind)
        .map(value ->
            kind == Kind.FLOAT32 ? (Object) (double) ((Double) value).floatValue() : value);
  }
}
