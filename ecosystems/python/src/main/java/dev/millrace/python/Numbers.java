package dev.millrace.python;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.operator.PlacedColumn;
import dev.millrace.tensor.CodedColumn;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.ColumnView;
import dev.millrace.tensor.Shape;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Writes numbers, or fixed lists of them, as one array of NumPy's. A null float is NaN, and other
/// nulls are marked in a mask.
final class Numbers {

  private final Kind kind;
  private final Shape entry;
  private final int width;
  private final ValueLayout element;
  private boolean hasMarked;

  private Numbers(ColumnType type) {
    this.kind = type.leaf().kind();
    this.entry = type.shape();
    this.width = kind == Kind.BFLOAT16 ? Float.BYTES : kind.width();
    this.element =
        switch (width) {
          case Long.BYTES -> kind.isFloat() ? ValueLayout.JAVA_DOUBLE : ValueLayout.JAVA_LONG;
          case Integer.BYTES -> kind.isFloat() ? ValueLayout.JAVA_FLOAT : ValueLayout.JAVA_INT;
          case Short.BYTES -> ValueLayout.JAVA_SHORT;
          default -> ValueLayout.JAVA_BYTE;
        };
  }

  /// Returns whether one array of numbers holds the rows of this type.
  static boolean holds(ColumnType type) {
    Kind kind = type.kind();
    return kind == Kind.FIXED_LIST
        ? holds(type.item().type())
        : !kind.isNested() && !kind.isString() && kind != Kind.NULL;
  }

  /// NumPy has no bfloat16, and float32 holds each one exactly.
  private String dtype() {
    return kind.isTemporal()
        ? "int" + width * Byte.SIZE
        : kind == Kind.BFLOAT16 ? "float32" : kind.toString();
  }

  static Layout.Described add(ColumnView column, Layout layout) {
    var numbers = new Numbers(column.type());
    Shape shape = numbers.entry.prepend(column.length());
    if (column instanceof PlacedColumn placed) {
      return new Layout.Placed(numbers.dtype(), shape, layout.join(placed.memory()), 0);
    }
    List<Rows> stored = Rows.in(column);
    boolean hasNulls = false;
    boolean isCoded = false;
    for (Rows run : stored) {
      isCoded |= run.column() instanceof CodedColumn;
      for (Column holder : run.holders()) {
        hasNulls |= holder.hasNulls();
      }
    }
    List<Rows> runs = hasNulls && isCoded ? Rows.in(column.plain()) : stored;
    var values =
        new Layout.Placed(
            numbers.dtype(), shape, 0, layout.reserve((long) shape.size() * numbers.width));
    var mask =
        hasNulls && !numbers.kind.isFloat()
            ? new Layout.Placed("bool", shape, 0, layout.reserve(shape.size()))
            : null;
    layout.whenTaken(all -> {
      MemorySegment marks =
          mask == null
              ? MemorySegment.NULL
              : all.asSlice(mask.offset(), shape.size()).fill((byte) 0);
      MemorySegment out = all.asSlice(values.offset(), (long) shape.size() * numbers.width);
      long at = 0;
      for (Rows run : runs) {
        numbers.write(run, out, marks, at);
        at += (long) run.count() * numbers.entry.size();
      }
    });
    return json -> describe(values, "mask", numbers.hasMarked ? mask : null, json);
  }

  /// Adds lists that are padded to the longest of them, and their lengths.
  static Layout.Described addPadded(String name, Column lists, Number fill, Layout layout) {
    Column items = lists.children().getFirst();
    var numbers = new Numbers(items.type());
    if (items.hasNulls() && !numbers.kind.isFloat()) {
      throw new IllegalArgumentException(
          "a list in '" + name + "' holds a null, so it cannot be padded");
    }
    long row = (long) lists.longest() * numbers.entry.size();
    MemorySegment padding = numbers.repeated(name, items.type().leaf(), fill, row);
    int[] starts = lists.offsets();
    long offset =
        layout.add(
            lists.length() * padding.byteSize(),
            out -> {
              for (int r = 0; r < lists.length(); r++) {
                int length = starts[r + 1] - starts[r];
                numbers.write(new Rows(items, starts[r], length), out, MemorySegment.NULL, r * row);
                long used = (long) length * numbers.entry.size() * numbers.width;
                MemorySegment.copy(
                    padding, 0, out, r * padding.byteSize() + used, padding.byteSize() - used);
              }
            });
    var lengths = new long[lists.length()];
    Arrays.setAll(lengths, r -> starts[r + 1] - starts[r]);
    var values =
        new Layout.Placed(
            numbers.dtype(),
            numbers.entry.prepend(lists.longest()).prepend(lists.length()),
            0,
            offset);
    var described =
        new Layout.Placed(
            "int64",
            Shape.of(lengths.length),
            0,
            layout.add(MemorySegment.ofArray(lengths), (long) Long.BYTES * lengths.length));
    return json -> describe(values, "lengths", described, json);
  }

  private static void describe(
      Layout.Placed values, String name, Layout.@Nullable Placed other, JsonGenerator json)
      throws IOException {
    if (other == null) {
      values.describe(json);
      return;
    }
    json.writeStartObject();
    json.writeFieldName("values");
    values.describe(json);
    json.writeFieldName(name);
    other.describe(json);
    json.writeEndObject();
  }

  private MemorySegment repeated(String name, ColumnType type, Number value, long count) {
    var one = new ColumnBuilder(type, 1);
    boolean fits =
        value instanceof BigInteger large
            ? kind == Kind.UINT64 && large.signum() > 0 && large.bitLength() == Long.SIZE
            : value instanceof Double
                ? one.setDouble(0, value.doubleValue())
                : one.setLong(0, value.longValue());
    if (!fits) {
      throw new IllegalArgumentException(
          "the lists in '" + name + "' hold " + type + ", so they cannot be padded with " + value);
    }
    MemorySegment all =
        MemorySegment.ofArray(
            new long[Math.toIntExact(Math.ceilDiv(Math.max(1, count) * width, Long.BYTES))]);
    copy(
        value instanceof BigInteger ? new long[] {value.longValue()} : one.build(1).values(),
        0,
        all,
        0,
        1);
    for (long done = 1; done < count; done *= 2) {
      MemorySegment.copy(all, 0, all, done * width, Math.min(done, count - done) * width);
    }
    return all.asSlice(0, count * width);
  }

  /// Writes some rows after `at` values.
  private void write(Rows run, MemorySegment out, MemorySegment marks, long at) {
    if (run.column() instanceof CodedColumn coded) {
      writeCoded(coded, run.from(), run.count(), out, at);
      return;
    }
    var level = (Column) run.column();
    int size = entry.size();
    copy(level.leaf().values(), run.from() * size, out, at, run.count() * size);
    // `each` is how many of the level's rows one of the column's has.
    for (int each = 1;
        each > 0 && each <= size;
        each *= level.type().size(), level = level.children().getFirst()) {
      long[] validity = level.validity();
      if (validity != null) {
        markNulls(validity, run.from() * each, run.count() * each, size / each, out, marks, at);
      }
      if (level.children().isEmpty()) {
        return;
      }
    }
  }

  private void writeCoded(CodedColumn coded, int from, int count, MemorySegment out, long at) {
    Object[] arrays =
        coded.dictionaries().stream().map(dictionary -> dictionary.leaf().values()).toArray();
    int[] codes = coded.codes();
    int bits = coded.rowBits();
    int mask = (1 << bits) - 1;
    int size = entry.size();
    for (int i = 0; i < count; i++) {
      copy(
          arrays[codes[from + i] >>> bits],
          (codes[from + i] & mask) * size,
          out,
          at + (long) i * size,
          size);
    }
  }

  private void copy(Object values, int from, MemorySegment out, long at, int count) {
    if (values instanceof float[] floats) {
      // With the type known, a short copy is several times faster.
      MemorySegment.copy(floats, from, out, ValueLayout.JAVA_FLOAT, at * Float.BYTES, count);
    } else if (values instanceof boolean[] flags) {
      for (int i = 0; i < count; i++) {
        out.setAtIndex(ValueLayout.JAVA_BOOLEAN, at + i, flags[from + i]);
      }
    } else if (kind == Kind.BFLOAT16) {
      for (int i = 0; i < count; i++) {
        out.setAtIndex(ValueLayout.JAVA_INT, at + i, ((short[]) values)[from + i] << Short.SIZE);
      }
    } else {
      MemorySegment.copy(values, from, out, element, at * width, count);
    }
  }

  /// Marks the nulls among `count` bits, each of which stands for `span` values.
  private void markNulls(
      long[] validity,
      int from,
      int count,
      int span,
      MemorySegment out,
      MemorySegment marks,
      long at) {
    for (int word = from >>> 6; word * Long.SIZE < from + count; word++) {
      for (long nulls = ~validity[word]; nulls != 0; nulls &= nulls - 1) {
        int row = word * Long.SIZE + Long.numberOfTrailingZeros(nulls) - from;
        for (int i = 0; i < span && row >= 0 && row < count; i++) {
          markNull(at + (long) row * span + i, out, marks);
        }
      }
    }
  }

  private void markNull(long index, MemorySegment out, MemorySegment marks) {
    if (!kind.isFloat()) {
      marks.set(ValueLayout.JAVA_BOOLEAN, index, true);
      hasMarked = true;
    } else if (width == Float.BYTES) {
      out.setAtIndex(ValueLayout.JAVA_FLOAT, index, Float.NaN);
    } else if (width == Double.BYTES) {
      out.setAtIndex(ValueLayout.JAVA_DOUBLE, index, Double.NaN);
    } else {
      out.setAtIndex(ValueLayout.JAVA_SHORT, index, Float.floatToFloat16(Float.NaN));
    }
  }
}
