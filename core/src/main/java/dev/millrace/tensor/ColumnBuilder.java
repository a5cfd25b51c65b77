package dev.millrace.tensor;

import static java.util.Objects.requireNonNull;

import dev.millrace.tensor.ColumnType.Kind;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/// Fills one [Column]. One thread uses it.
///
/// Rows may be set in any order, and again, though in order is fastest. A row that is never set is
/// 0 or empty.
public final class ColumnBuilder {
  /// What a string is taken to need until some have been seen.
  private static final int FIRST_GUESS = 10;

  private static final long[] NO_SPANS = {};

  private final ColumnType type;
  private final List<ColumnBuilder> children;
  private int capacity;
  private Object values;
  private byte[] bytes = {};
  private long @Nullable [] validity;

  /// For each string or list, its start in the high half and its length in the low half.
  private long[] spans = NO_SPANS;

  /// The bytes of the strings, or the items of the lists.
  private int used;

  /// Makes room for `rows` rows.
  public ColumnBuilder(ColumnType type, int rows) {
    this.type = type;
    this.capacity = rows;
    Kind kind = type.kind();
    boolean hasOffsets = kind.isString() || kind == Kind.LIST || kind == Kind.MAP;
    this.values = hasOffsets ? bytes : kind.newArray(rows);
    this.spans = hasOffsets ? new long[rows] : NO_SPANS;
    this.children =
        kind.isNested()
            ? type.children().stream()
                .map(child -> new ColumnBuilder(child.type(), hasOffsets ? 0 : itemsOf(rows)))
                .toList()
            : List.of();
  }

  private int itemsOf(int rows) {
    return type.kind() == Kind.FIXED_LIST ? Gather.holdable((long) rows * type.size()) : rows;
  }

  /// Returns the type.
  public ColumnType type() {
    return type;
  }

  /// Returns the array of a column of numbers, to be written directly. That of a list's items is
  /// replaced as they grow.
  public Object values() {
    return values;
  }

  /// Returns the builder of a struct's field or, for 0, of the items of a list or a map.
  public ColumnBuilder child(int index) {
    return children.get(index);
  }

  /// Returns the builder inside all the lists, which is this one if it is no list.
  public ColumnBuilder leaf() {
    return type.kind().isList() ? children.getFirst().leaf() : this;
  }

  /// Makes room, before any row is set, for so many bytes of strings or items of lists.
  public void reserve(int room) {
    if (room > 0 && capacity > 1 && type.kind().isString()) {
      bytes = new byte[room + ByteCopy.PADDING];
    } else if (room > 0 && capacity > 1 && type.kind() == Kind.LIST) {
      children.getFirst().grow(room);
    }
  }

  /// Makes a row null, and forgets any value that it had.
  public void setNull(int row) {
    if (validity == null) {
      validity = Validity.full(capacity);
    }
    Validity.clear(validity, row);
    if (type.kind() == Kind.STRUCT) {
      children.forEach(child -> child.setNull(row));
    } else if (spans.length > 0) {
      spans[row] = 0;
    } else if (type.kind().width() > 0) {
      var _ = setLong(row, 0);
    }
  }

  /// Takes back a [#setNull].
  public void setValid(int row) {
    if (validity != null) {
      validity[row >>> 6] |= 1L << row;
    }
  }

  /// Sets a number or a boolean. Returns false if the type cannot hold `value`. A float may round
  /// it.
  public boolean setLong(int row, long value) {
    if (values instanceof long[] longs) {
      longs[row] = value;
      return value >= 0 || type.kind() != Kind.UINT64;
    }
    Kind kind = type.kind();
    if (kind.isFloat()) {
      return kind == Kind.FLOAT32 ? setDouble(row, (float) value) : setDouble(row, (double) value);
    }
    switch (values) {
      case int[] ints -> ints[row] = (int) value;
      case short[] shorts -> shorts[row] = (short) value;
      case boolean[] flags -> flags[row] = value != 0;
      default -> ((byte[]) values)[row] = (byte) value;
    }
    int bits = kind == Kind.BOOL ? 1 : Byte.SIZE * kind.width();
    return (kind == Kind.BOOL || kind.isUnsigned())
        ? value >>> bits == 0
        : value << -bits >> -bits == value;
  }

  /// Sets a number. Returns false if it is too large for the type or, for an integer, has a
  /// fraction.
  public boolean setDouble(int row, double value) {
    float rounded = (float) value;
    switch (type.kind()) {
      case FLOAT64 -> {
        ((double[]) values)[row] = value;
        return true;
      }
      case FLOAT32 -> ((float[]) values)[row] = rounded;
      case FLOAT16 -> {
        ((short[]) values)[row] = Float.floatToFloat16(rounded);
        rounded = Float.float16ToFloat(((short[]) values)[row]);
      }
      case BFLOAT16 -> {
        int bits = Float.floatToIntBits(rounded);
        int nearestEven = (bits + 0x7fff + (bits >>> Short.SIZE & 1)) >>> Short.SIZE;
        ((short[]) values)[row] = (short) nearestEven;
        rounded = Float.intBitsToFloat(nearestEven << Short.SIZE);
      }
      default -> {
        return value == Math.rint(value) && Math.abs(value) <= 0x1p53 && setLong(row, (long) value);
      }
    }
    return Float.isFinite(rounded) || !Double.isFinite(value);
  }

  /// Sets a string to `source[from, to)`.
  public void setBytes(int row, byte[] source, int from, int to) {
    int length = to - from;
    if (bytes.length - used < length) {
      bytes =
          Arrays.copyOf(
              bytes, grown(row, length, FIRST_GUESS) + (capacity > 1 ? ByteCopy.PADDING : 0));
    }
    ByteCopy.append(source, from, bytes, used, length);
    spans[row] = (long) used << Integer.SIZE | length;
    used += length;
  }

  /// Sets the string of `rows[i]` to `source[starts[i], ends[i] - 1)`, for each `i` from `first` to
  /// before `last`. That leaves out the separator after each, and `source` must go on for 16 bytes
  /// after the last. It is much faster than one by one.
  public void setCells(
      int[] rows,
      int first,
      int last,
      byte[] source,
      int[] starts,
      int[] ends,
      boolean emptyIsNull) {
    int total = 0;
    int longest = 0;
    for (int i = first; i < last; i++) {
      total += ends[i] - starts[i] - 1;
      longest |= ends[i] - starts[i] - 1;
    }
    if (first < last && bytes.length - used < total + ByteCopy.PADDING) {
      bytes = Arrays.copyOf(bytes, grown(rows[last - 1], total, FIRST_GUESS) + ByteCopy.PADDING);
    }
    byte[] into = bytes;
    long[] places = spans;
    int at = used;
    for (int i = first; i < last; i++) {
      int length = ends[i] - starts[i] - 1;
      if (longest < ByteCopy.PADDING) {
        ByteCopy.twoWords(source, starts[i], into, at);
      } else {
        ByteCopy.append(source, starts[i], into, at, length);
      }
      places[rows[i]] = (long) at << Integer.SIZE | length;
      at += length;
    }
    used = at;
    if (emptyIsNull) {
      long[] bits = validity != null ? validity : Validity.full(capacity);
      validity = bits;
      for (int i = first; i < last; i++) {
        bits[rows[i] >>> 6] &= ~((long) ((ends[i] - starts[i] - 2) >>> 31) << rows[i]);
      }
    }
  }

  /// Returns the room to make for `more` bytes or items, judged by the rows so far.
  private int grown(int row, int more, int guess) {
    long needed = Gather.holdable((long) used + more);
    if (capacity == 1 && used == 0) {
      return more;
    }
    long expected =
        Math.min(
            needed * capacity / (row + 1) * 9 / 8, Math.max(8 * needed, (long) guess * capacity));
    return (int) Math.min(Math.max(expected, needed * 5 / 4), Integer.MAX_VALUE - Long.SIZE);
  }

  /// Sets a list or a map to `count` new items, and returns the row of the first in [#child].
  public int setItems(int row, int count) {
    ColumnBuilder items = children.getFirst();
    if (items.capacity - used < count) {
      items.grow(grown(row, count, FIRST_GUESS));
    }
    spans[row] = (long) used << Integer.SIZE | count;
    used += count;
    return used - count;
  }

  /// Adds an item to the list or the map that was set last, and returns its row in [#child].
  public int addItem(int row) {
    long span = spans[row];
    int item = setItems(row, 1);
    spans[row] = span + 1;
    return item;
  }

  private void grow(int rows) {
    if (type.kind().isString() || type.kind() == Kind.LIST || type.kind() == Kind.MAP) {
      spans = Arrays.copyOf(spans, rows);
    } else {
      Object more = type.kind().newArray(rows);
      System.arraycopy(values, 0, more, 0, Array.getLength(values));
      values = more;
      children.forEach(child -> child.grow(itemsOf(rows)));
    }
    if (validity != null) {
      long[] more = Validity.full(rows);
      System.arraycopy(validity, 0, more, 0, validity.length);
      validity = more;
    }
    capacity = rows;
  }

  /// Sets a row to a tensor that has this column's type and, unless that is a list, its shape.
  public void set(int row, Tensor value) {
    setValid(row);
    if (capacity == 1
        && used == 0
        && type.kind().isString()
        && value.array() instanceof byte[][] one
        && one.length == 1) {
      // A tensor never changes, so a column of one string shares its array.
      bytes = one[0];
      used = bytes.length;
      spans[row] = used;
      return;
    }
    boolean varies = type.kind() == Kind.LIST;
    int size = (varies ? type.item().type() : type).shape().size();
    int first = varies ? setItems(row, value.shape().dim(0)) : row;
    leaf().set(first * size, value.array(), 0, value.size());
  }

  /// Sets `count` rows from `row` to values of an array as a [Tensor] has it, from `from`.
  public void set(int row, Object array, int from, int count) {
    if (array instanceof byte[][] strings) {
      for (int i = 0; i < count; i++) {
        setBytes(row + i, strings[from + i], 0, strings[from + i].length);
      }
    } else {
      System.arraycopy(array, from, values, row, count);
    }
  }

  /// Returns the column of the first `rows` rows. The builder must not be used again.
  public Column build(int rows) {
    Column column =
        switch (type.kind()) {
          case NULL ->
              new Column(
                  type,
                  rows,
                  values,
                  new int[0],
                  new long[Math.ceilDiv(rows, Long.SIZE)],
                  List.of());
          case STRUCT, FIXED_LIST ->
              Column.nested(
                  type, rows, children.stream().map(child -> child.build(itemsOf(rows))).toList());
          case LIST, MAP, DECIMAL, TEXT, BINARY, UUID, JSON -> withOffsets(rows);
          default -> new Column(type, rows, values, new int[0], null, List.of());
        };
    return validity == null ? column : column.withValidity(validity);
  }

  private Column withOffsets(int rows) {
    var offsets = new int[rows + 1];
    int misplaced = 0;
    for (int row = 0; row < rows; row++) {
      int length = (int) spans[row];
      misplaced |= ((int) (spans[row] >>> Integer.SIZE) ^ offsets[row]) & (-length >> 31);
      offsets[row + 1] = offsets[row] + length;
    }
    Column stored =
        type.kind().isString()
            ? Column.of(ColumnType.of(Kind.UINT8), used, bytes)
            : children.getFirst().build(used);
    if (misplaced != 0 || offsets[rows] != used) {
      var inOrder = new Gather(new int[rows], new int[rows], new int[rows], offsets[rows]);
      Arrays.setAll(inOrder.starts(), row -> (int) (spans[row] >>> Integer.SIZE));
      Arrays.setAll(requireNonNull(inOrder.lengths()), row -> (int) spans[row]);
      stored = inOrder.from(new Column[] {stored});
    }
    return type.kind().isString()
        ? Column.strings(type, rows, (byte[]) stored.values, offsets)
        : Column.lists(type, rows, stored, offsets);
  }
}
