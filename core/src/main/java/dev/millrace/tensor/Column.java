package dev.millrace.tensor;

import dev.millrace.error.DataException;
import dev.millrace.tensor.ColumnType.Kind;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Values of one type in Arrow's layout: values, offsets, validity and children. It is immutable.
///
/// A column takes its arrays over, and gives them out, with no copy. So nobody may change them. An
/// array may be longer than its column needs. A null number is held as 0, a null string or list as
/// an empty one, and the fields of a null struct are null.
public final class Column implements ColumnView {
  private static final byte[] NO_VALUES = {};
  private static final int[] NO_OFFSETS = {};

  final ColumnType type;
  final int length;
  final Object values;
  final int[] offsets;
  final long @Nullable [] validity;
  final List<Column> children;

  // Found on first use.
  private int longest = -1;
  private @Nullable PaddedStrings padded;

  Column(
      ColumnType type,
      int length,
      Object values,
      int[] offsets,
      long @Nullable [] validity,
      List<Column> children) {
    this.type = type;
    this.length = length;
    this.values = values;
    this.offsets = offsets;
    this.validity = validity;
    this.children = children;
  }

  /// Returns a column of numbers, booleans or times, in the array that their [Kind] names.
  public static Column of(ColumnType type, int length, Object values) {
    if (type.kind().isString()
        || type.kind().isNested()
        || values.getClass() != type.kind().newArray(0).getClass()
        || Array.getLength(values) < length) {
      throw new IllegalArgumentException(
          "this array does not hold " + length + " values of " + type);
    }
    return new Column(type, length, values, NO_OFFSETS, null, List.of());
  }

  /// Returns a column of numbers or times that are stored little-endian in `bytes`, from `at`. A
  /// boolean is a byte.
  public static Column ofLittleEndian(ColumnType type, int length, byte[] bytes, int at) {
    Object values = type.kind().newArray(length);
    ByteBuffer stored =
        ByteBuffer.wrap(bytes, at, length * type.kind().width()).order(ByteOrder.LITTLE_ENDIAN);
    switch (values) {
      case short[] shorts -> stored.asShortBuffer().get(shorts);
      case int[] ints -> stored.asIntBuffer().get(ints);
      case long[] longs -> stored.asLongBuffer().get(longs);
      case float[] floats -> stored.asFloatBuffer().get(floats);
      case double[] doubles -> stored.asDoubleBuffer().get(doubles);
      case boolean[] flags ->
          IntStream.range(0, length).forEach(row -> flags[row] = bytes[at + row] != 0);
      default -> stored.get((byte[]) values);
    }
    return of(type, length, values);
  }

  /// Returns a column of strings, of which row `i` is `bytes[offsets[i], offsets[i + 1])`. The
  /// first offset is 0.
  public static Column strings(ColumnType type, int length, byte[] bytes, int[] offsets) {
    return new Column(type, length, bytes, offsets, null, List.of());
  }

  /// Returns a column of lists or maps, of which row `i` has the items from `offsets[i]` to
  /// `offsets[i + 1]`. The first offset is 0.
  public static Column lists(ColumnType type, int length, Column items, int[] offsets) {
    requireLength(items, offsets[length]);
    return new Column(type, length, NO_VALUES, offsets, null, List.of(items));
  }

  /// Returns a column of structs with a child for each field, or of fixed lists with one child.
  public static Column nested(ColumnType type, int length, List<Column> children) {
    children.forEach(child ->
        requireLength(child, type.kind() == Kind.STRUCT ? length : (long) length * type.size()));
    return new Column(type, length, NO_VALUES, NO_OFFSETS, null, children);
  }

  static void requireLength(ColumnView column, long length) {
    if (column.length() != length) {
      throw new DataException(
          "the parts of a column disagree: one has "
              + column.length()
              + " values, and should have "
              + length);
    }
  }

  /// Returns a column of nulls.
  public static Column nulls(ColumnType type, int length) {
    var nulls = new ColumnBuilder(type, length);
    for (int row = 0; row < length; row++) {
      nulls.setNull(row);
    }
    return nulls.build(length);
  }

  /// Returns the column whose rows are the slices of `stacked` along its first dimension.
  public static Column of(Tensor stacked) {
    ColumnType type = ColumnType.of(stacked.dtype());
    Column column =
        stacked instanceof BytesTensor strings
            ? strings.column()
            : of(type, stacked.size(), stacked.data);
    int[] dims = stacked.shape().toArray();
    for (int axis = dims.length - 1; axis > 0; axis--) {
      column =
          nested(
              column.type.inShape(Shape.of(dims[axis])),
              Shape.of(Arrays.copyOf(dims, axis)).size(),
              List.of(column));
    }
    return column;
  }

  /// Returns this column with nulls in the rows whose bits are clear. Row `i` has bit `i % 64` of
  /// `bits[i / 64]`.
  public Column withValidity(long @Nullable [] bits) {
    return new Column(
        type,
        length,
        values,
        offsets,
        bits == null || Validity.isFull(bits, length) ? null : bits,
        children);
  }

  /// Returns the type.
  @Override
  public ColumnType type() {
    return type;
  }

  /// Returns the number of rows.
  @Override
  public int length() {
    return length;
  }

  /// Returns this column.
  @Override
  public Column plain() {
    return this;
  }

  /// Returns the most bytes or items that any of its strings, lists or maps has.
  public int longest() {
    if (longest < 0) {
      int most = 0;
      for (int row = 0; row < length; row++) {
        most = Math.max(most, offsets[row + 1] - offsets[row]);
      }
      longest = most;
    }
    return longest;
  }

  /// Returns the strings at a width of so many words, which must hold the [#longest]. The result is
  /// kept, since many batches look their rows up in one dictionary.
  public PaddedStrings padded(int words) {
    PaddedStrings known = padded;
    if (known == null || known.each() != words) {
      known = PaddedStrings.of(this, 0, length, words, new long[Math.multiplyExact(length, words)]);
      padded = known;
    }
    return known;
  }

  /// Returns the array of numbers, or the bytes of all the strings.
  public Object values() {
    return values;
  }

  /// Returns where each string, list or map starts, and then where the last one ends.
  public int[] offsets() {
    return offsets;
  }

  /// Returns a bit for each row that is set unless the row is null, or null if no row is.
  public long @Nullable [] validity() {
    return validity;
  }

  /// Returns the items of a list, the entries of a map, or the fields of a struct.
  public List<Column> children() {
    return children;
  }

  /// Returns the column inside all the lists, which is this one if it is no list.
  public Column leaf() {
    return type.kind().isList() ? children.getFirst().leaf() : this;
  }

  /// Returns whether a row is null.
  public boolean isNull(int row) {
    return validity != null && !Validity.isSet(validity, row);
  }

  /// Returns whether any row is null, or any item of its lists.
  public boolean hasNulls() {
    return validity != null || (type.kind().isList() && children.getFirst().hasNulls());
  }

  /// Returns where a row's bytes or items start. The row after the last gives where that ends.
  public int start(int row) {
    return type.kind() == Kind.FIXED_LIST ? row * type.size() : offsets[row];
  }

  /// Returns a row's value as a plain Java object, or null.
  ///
  /// It is a `Boolean`, a `Long`, a `Float`, a `Double` or a `byte[]`; a `BigInteger` for a uint64;
  /// a `BigDecimal`; a `UUID`; one of `java.time`'s classes; a `List`; or a `Map` for a struct or a
  /// map.
  public @Nullable Object get(int row) {
    return PlainValues.of(this, Objects.checkIndex(row, length));
  }

  /// Returns these values in another type.
  ///
  /// Floats may be rounded, and a time that becomes a number counts microseconds. Anything else
  /// that would change is an error.
  ///
  /// @throws DataException that names `field`, if a value does not fit
  public Column cast(Field field) {
    return new Cast(field).to(this, field.type());
  }

  /// Returns this column with the one row of `filling`, which is of the same type, in place of each
  /// null row.
  public Column fillNulls(Column filling) {
    if (validity == null || isZero(filling)) {
      return withValidity(null);
    }
    return withNullsFrom(filling);
  }

  /// Returns a copy in which each null row is the one row of `filling`.
  Column withNullsFrom(Column filling) {
    var sources = new int[length];
    var rows = new int[length];
    for (int row = 0; row < length; row++) {
      sources[row] = isNull(row) ? 1 : 0;
      rows[row] = isNull(row) ? 0 : row;
    }
    return new Gather(sources, rows, null, length).from(new Column[] {withValidity(null), filling});
  }

  /// Returns whether the one row of `filling` is what a null is held as.
  private static boolean isZero(Column filling) {
    return filling.offsets.length > 0
        ? filling.offsets[1] == 0
        : !filling.type.kind().isNested()
            && Objects.deepEquals(filling.values, filling.type.kind().newArray(1));
  }

  /// Returns a copy of the rows from `from` up to but excluding `to`.
  public Column slice(int from, int to) {
    Objects.checkFromToIndex(from, to, length);
    return to - from == length ? this : Gather.range(from, to).from(new Column[] {this});
  }

  /// Returns a column for each of [Field#parts].
  public List<Column> parts() {
    if (!type.kind().isList()) {
      return type.kind() == Kind.STRUCT ? children : List.of();
    }
    return children.getFirst().parts().stream().map(this::withItems).toList();
  }

  /// Returns these lists or maps with as many other items.
  public Column withItems(Column items) {
    requireLength(items, children.getFirst().length);
    return new Column(
        type.withItem(type.item().withType(items.type)),
        length,
        values,
        offsets,
        validity,
        List.of(items));
  }

  /// Returns about how many bytes of memory the column takes.
  @Override
  public long bytes() {
    long own =
        (long) Array.getLength(values) * type.kind().width()
            + 4L * offsets.length
            + (validity == null ? 0 : 8L * validity.length);
    for (Column child : children) {
      own += child.bytes();
    }
    return own;
  }

  /// Returns `shape.size()` values of this column, which is not nested, from `from`. They are
  /// copied unless they are all.
  Tensor tensor(int from, Shape shape) {
    int count = shape.size();
    DType dtype = type.dtype().orElseThrow();
    if (dtype == DType.BYTES) {
      return count == length && count != 1
          ? new BytesTensor(this, shape)
          : new BytesTensor(strings(from, count), shape);
    }
    if (count == length && Array.getLength(values) == count) {
      return dtype.wrap(values, shape);
    }
    Object copy = dtype.newArray(count);
    System.arraycopy(values, from, copy, 0, count);
    return dtype.wrap(copy, shape);
  }

  /// Returns some strings, each as an array that the caller must not change.
  byte[][] strings(int from, int count) {
    var bytes = (byte[]) values;
    var strings = new byte[count][];
    for (int i = 0; i < count; i++) {
      int start = offsets[from + i];
      int end = offsets[from + i + 1];
      strings[i] = end - start == bytes.length ? bytes : Arrays.copyOfRange(bytes, start, end);
    }
    return strings;
  }

  @Override
  public String toString() {
    return type + " x " + length;
  }
}
