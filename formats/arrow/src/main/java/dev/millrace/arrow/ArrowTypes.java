package dev.millrace.arrow;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.error.DataException;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.Date;
import org.apache.arrow.flatbuf.DateUnit;
import org.apache.arrow.flatbuf.Decimal;
import org.apache.arrow.flatbuf.Duration;
import org.apache.arrow.flatbuf.FixedSizeBinary;
import org.apache.arrow.flatbuf.FixedSizeList;
import org.apache.arrow.flatbuf.FloatingPoint;
import org.apache.arrow.flatbuf.Int;
import org.apache.arrow.flatbuf.KeyValue;
import org.apache.arrow.flatbuf.Time;
import org.apache.arrow.flatbuf.Timestamp;
import org.apache.arrow.flatbuf.Type;
import org.apache.arrow.flatbuf.Union;
import org.apache.arrow.flatbuf.UnionMode;

/// Reads Arrow's types.
final class ArrowTypes {
  private static final int LARGEST_SCALE = 1000;

  /// @param type of the kind `NULL` if Millrace has none for it
  /// @param width the bytes of a stored value, or of an offset
  /// @param buffers how many it has in a batch, without those that a view points into
  record Typed(ColumnType type, int width, int buffers) {}

  private ArrowTypes() {}

  static Typed of(org.apache.arrow.flatbuf.Field field, List<Field> children) {
    byte layout = field.typeType();
    ColumnType foreign = ColumnType.of(Kind.NULL);
    return switch (layout) {
      case Type.Null, Type.RunEndEncoded -> new Typed(foreign, 0, 0);
      case Type.Bool -> new Typed(ColumnType.of(Kind.BOOL), 0, 2);
      case Type.Int -> fixed(integer((Int) field.type(new Int())));
      case Type.FloatingPoint ->
          fixed(
              ColumnType.of(
                  List.of(Kind.FLOAT16, Kind.FLOAT32, Kind.FLOAT64)
                      .get(((FloatingPoint) field.type(new FloatingPoint())).precision())));
      case Type.Date ->
          new Typed(
              ColumnType.of(Kind.DATE),
              ((Date) field.type(new Date())).unit() == DateUnit.DAY ? Integer.BYTES : Long.BYTES,
              2);
      case Type.Time -> time((Time) field.type(new Time()));
      case Type.Timestamp -> timestamp((Timestamp) field.type(new Timestamp()));
      case Type.Duration ->
          fixed(
              ColumnType.time(
                  Kind.DURATION, digits(((Duration) field.type(new Duration())).unit()), ""));
      case Type.Decimal -> decimal((Decimal) field.type(new Decimal()));
      case Type.FixedSizeBinary ->
          fixedBinary(field, ((FixedSizeBinary) field.type(new FixedSizeBinary())).byteWidth());
      case Type.Utf8, Type.Binary, Type.LargeUtf8, Type.LargeBinary ->
          new Typed(
              ColumnType.of(
                  layout == Type.Utf8 || layout == Type.LargeUtf8 ? Kind.TEXT : Kind.BINARY),
              layout == Type.Utf8 || layout == Type.Binary ? Integer.BYTES : Long.BYTES,
              3);
      case Type.Utf8View, Type.BinaryView ->
          new Typed(
              ColumnType.of(layout == Type.Utf8View ? Kind.TEXT : Kind.BINARY), 2 * Long.BYTES, 2);
      case Type.List, Type.LargeList, Type.Map ->
          new Typed(
              ColumnType.nested(
                  layout == Type.Map ? Kind.MAP : Kind.LIST,
                  0,
                  itemOf(children, layout == Type.Map)),
              layout == Type.LargeList ? Long.BYTES : Integer.BYTES,
              2);
      case Type.FixedSizeList ->
          new Typed(
              ColumnType.nested(
                  Kind.FIXED_LIST,
                  positive(((FixedSizeList) field.type(new FixedSizeList())).listSize()),
                  itemOf(children, false)),
              0,
              1);
      case Type.Struct_ ->
          new Typed(ColumnType.nested(Kind.STRUCT, 0, distinct(field, children)), 0, 1);
      case Type.Interval -> new Typed(foreign, 0, 2);
      case Type.ListView, Type.LargeListView -> new Typed(foreign, 0, 3);
      case Type.Union ->
          new Typed(
              foreign, 0, ((Union) field.type(new Union())).mode() == UnionMode.Dense ? 2 : 1);
      default ->
          throw new DataException(
              "the column '"
                  + field.name()
                  + "' has the type "
                  + layout
                  + ", which this release does not know");
    };
  }

  private static List<Field> itemOf(List<Field> children, boolean isEntry) {
    if (children.size() != 1 || (isEntry && children.getFirst().type().children().size() != 2)) {
      throw new IllegalArgumentException("a list or a map has other children than it should");
    }
    return children;
  }

  private static List<Field> distinct(org.apache.arrow.flatbuf.Field struct, List<Field> children) {
    var names = new HashSet<String>();
    for (Field child : children) {
      if (!names.add(child.name())) {
        throw new DataException(
            "two fields of '" + struct.name() + "' are called '" + child.name() + "'");
      }
    }
    return children;
  }

  private static int positive(int size) {
    return 1 + Objects.checkIndex(size - 1, 1 << 30);
  }

  private static Typed fixed(ColumnType type) {
    return new Typed(type, type.kind().width(), 2);
  }

  static ColumnType integer(Int type) {
    return ColumnType.of(Kind.valueOf((type.isSigned() ? "INT" : "UINT") + type.bitWidth()));
  }

  private static int digits(short unit) {
    return 3 * Objects.checkIndex(unit, 4);
  }

  private static Typed time(Time type) {
    return new Typed(
        ColumnType.time(Kind.TIME, digits(type.unit()), ""),
        type.bitWidth() == Integer.SIZE ? Integer.BYTES : Long.BYTES,
        2);
  }

  private static Typed timestamp(Timestamp type) {
    return fixed(
        ColumnType.time(
            Kind.TIMESTAMP, digits(type.unit()), requireNonNullElse(type.timezone(), "")));
  }

  private static Typed decimal(Decimal type) {
    boolean isUsual = type.scale() >= 0 && type.scale() <= LARGEST_SCALE;
    return new Typed(
        isUsual ? ColumnType.decimal(type.precision(), type.scale()) : ColumnType.of(Kind.NULL),
        1 + Objects.checkIndex(type.bitWidth() / Byte.SIZE - 1, 32),
        2);
  }

  private static Typed fixedBinary(org.apache.arrow.flatbuf.Field field, int width) {
    String extension =
        IntStream.range(0, field.customMetadataLength())
            .mapToObj(field::customMetadata)
            .filter(entry -> "ARROW:extension:name".equals(entry.key()))
            .map(KeyValue::value)
            .findFirst()
            .orElse("");
    return width == Short.BYTES && extension.endsWith("bfloat16")
        ? fixed(ColumnType.of(Kind.BFLOAT16))
        : new Typed(
            width == 2 * Long.BYTES && extension.equals("arrow.uuid")
                ? ColumnType.of(Kind.UUID)
                : new ColumnType(Kind.BINARY, width, 0, "", List.of()),
            positive(width),
            2);
  }
}
