package dev.millrace.iceberg;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import dev.millrace.format.ValueRange;
import dev.millrace.parquet.snapshot.TableColumn;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.columns.Literals;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/// A table's columns, and the values that its manifests hold of them.
final class IcebergSchema {
  private static final int MICROSECONDS = 6;
  private static final int NANOSECONDS = 9;

  private final TableMetadata metadata;
  private final Schema schema;

  /// The names in files that were added without field ids.
  private final @Nullable NameMapping names;

  IcebergSchema(TableMetadata metadata, int id) {
    this.metadata = metadata;
    this.schema = requireNonNull(metadata.schemasById().get(id));
    String mapping = metadata.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    this.names = mapping == null ? null : NameMappingParser.fromJson(mapping);
  }

  List<TableColumn> columns() {
    return columnsOf(schema.columns());
  }

  /// Returns some columns, inside their structs. One may have been dropped since rows were deleted
  /// by it.
  List<TableColumn> columnsWithIds(List<Integer> ids) {
    Schema having =
        Stream.concat(Stream.of(schema), metadata.schemas().reversed().stream())
            .filter(each -> ids.stream().allMatch(id -> each.findField(id) != null))
            .findFirst()
            .orElseThrow(() ->
                new DataException(
                    "rows are deleted by the fields "
                        + ids
                        + ", which no schema of the table has"));
    return columnsOf(TypeUtil.select(having, Set.copyOf(ids)).columns());
  }

  private List<TableColumn> columnsOf(List<Types.NestedField> fields) {
    return fields.stream().map(this::columnOf).toList();
  }

  private TableColumn columnOf(Types.NestedField field) {
    MappedField mapped = names == null ? null : names.find(field.fieldId());
    List<String> stored = mapped == null ? List.of() : mapped.names().stream().sorted().toList();
    Type type = field.type();
    if (type.isNestedType()) {
      List<Types.NestedField> inner = type.asNestedType().fields();
      TableColumn column =
          TableColumn.of(
                  field.name(),
                  type.isStructType() ? Kind.STRUCT : type.isListType() ? Kind.LIST : Kind.MAP,
                  field.fieldId(),
                  stored,
                  columnsOf(inner))
              .required(field.isRequired());
      return inner.stream().anyMatch(each -> each.initialDefault() != null)
          ? column.refused("a default value inside a struct")
          : column;
    }
    TableColumn column =
        typeOf(type)
            .map(own -> TableColumn.of(field.name(), own, field.fieldId(), stored))
            .orElseGet(() ->
                TableColumn.of(field.name(), ColumnType.of(Kind.BINARY), field.fieldId(), stored)
                    .refused("the type " + type))
            .required(field.isRequired());
    Object initial = plain(field.initialDefault(), type);
    return initial == null ? column : column.withInitial(initial);
  }

  private static Optional<ColumnType> typeOf(Type type) {
    return Optional.ofNullable(
        switch (type.typeId()) {
          case UNKNOWN -> ColumnType.of(Kind.NULL);
          case BOOLEAN -> ColumnType.of(Kind.BOOL);
          case INTEGER -> ColumnType.of(Kind.INT32);
          case LONG -> ColumnType.of(Kind.INT64);
          case FLOAT -> ColumnType.of(Kind.FLOAT32);
          case DOUBLE -> ColumnType.of(Kind.FLOAT64);
          case DATE -> ColumnType.of(Kind.DATE);
          case TIME -> ColumnType.time(Kind.TIME, MICROSECONDS, "");
          case TIMESTAMP ->
              ColumnType.time(
                  Kind.TIMESTAMP,
                  MICROSECONDS,
                  ((Types.TimestampType) type).shouldAdjustToUTC() ? "UTC" : "");
          case TIMESTAMP_NANO ->
              ColumnType.time(
                  Kind.TIMESTAMP,
                  NANOSECONDS,
                  ((Types.TimestampNanoType) type).shouldAdjustToUTC() ? "UTC" : "");
          case STRING -> ColumnType.of(Kind.TEXT);
          case UUID -> ColumnType.of(Kind.UUID);
          case FIXED ->
              new ColumnType(Kind.BINARY, ((Types.FixedType) type).length(), 0, "", List.of());
          case BINARY -> ColumnType.of(Kind.BINARY);
          case DECIMAL ->
              ColumnType.decimal(
                  ((Types.DecimalType) type).precision(), ((Types.DecimalType) type).scale());
          default -> null;
        });
  }

  /// Takes a value as the library holds it, with days for a date.
  private static @Nullable Object plain(@Nullable Object value, Type type) {
    return switch (value) {
      case null -> null;
      case ByteBuffer bytes -> ByteBuffers.toByteArray(bytes);
      case Integer _, Long _ ->
          Literals.ofStored(((Number) value).longValue(), typeOf(type).orElseThrow());
      default -> Literals.plain(value);
    };
  }

  /// Returns the columns that are themselves partitions, with no transform.
  Map<String, ValueRange> partition(PartitionSpec spec, StructLike values) {
    var constants = new HashMap<String, ValueRange>();
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionField field = spec.fields().get(i);
      Types.NestedField column = schema.asStruct().field(field.sourceId());
      if (field.transform().isIdentity() && column != null) {
        constants.put(
            column.name(), ValueRange.of(plain(values.get(i, Object.class), column.type())));
      }
    }
    return Map.copyOf(constants);
  }

  ValueRange range(ContentFile<?> file, String column) {
    Types.NestedField field = schema.findField(column);
    if (field == null || typeOf(field.type()).isEmpty()) {
      return ValueRange.ANY;
    }
    Long nulls =
        file.nullValueCounts() == null ? null : file.nullValueCounts().get(field.fieldId());
    // A struct's field is also null where the struct is, which writers count in different ways.
    boolean isCounted = nulls != null && schema.asStruct().field(field.fieldId()) != null;
    return new ValueRange(
        bound(file.lowerBounds(), field),
        bound(file.upperBounds(), field),
        !isCounted || !Objects.equals(nulls, 0L),
        !isCounted || !Objects.equals(nulls, file.recordCount()));
  }

  /// Writers disagree on the order of UUIDs, and a date that has become a timestamp keeps its four
  /// bytes.
  private static @Nullable Object bound(
      @Nullable Map<Integer, ByteBuffer> bounds, Types.NestedField field) {
    ByteBuffer stored = bounds == null ? null : bounds.get(field.fieldId());
    Kind kind = typeOf(field.type()).orElseThrow().kind();
    return stored == null
            || kind == Kind.UUID
            || (kind == Kind.TIMESTAMP && stored.remaining() < Long.BYTES)
        ? null
        : kind == Kind.TEXT
            ? ByteBuffers.toByteArray(stored)
            : plain(Conversions.fromByteBuffer(field.type(), stored), field.type());
  }
}
