package dev.millrace.python;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType.Kind;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;

/// Where a column's buffers are, in Arrow's layout. `_buffers.py` reads them.
record ArrowBuffers(
    int length, long validity, long values, long offsets, List<ArrowBuffers> children) {
  private static final long NONE = -1;

  static Layout.Described add(Column column, Layout layout) {
    ArrowBuffers buffers = of(column, layout);
    return json -> {
      json.writeStartObject();
      json.writeFieldName("arrow");
      buffers.describe(json);
      json.writeEndObject();
    };
  }

  private static ArrowBuffers of(Column column, Layout layout) {
    Kind kind = column.type().kind();
    int rows = column.length();
    long[] bits = column.validity();
    return new ArrowBuffers(
        rows,
        bits == null
            ? NONE
            : layout.add(MemorySegment.ofArray(bits), Math.ceilDiv(rows, Byte.SIZE)),
        addValues(
            column.values(),
            kind.isString() ? column.start(rows) : (long) rows * kind.width(),
            layout),
        kind.isString() || kind == Kind.LIST || kind == Kind.MAP
            ? addOffsets(column, layout)
            : NONE,
        column.children().stream().map(child -> of(child, layout)).toList());
  }

  static long addOffsets(Column column, Layout layout) {
    return layout.add(
        MemorySegment.ofArray(column.offsets()), Integer.BYTES * (column.length() + 1L));
  }

  private static long addValues(Object values, long bytes, Layout layout) {
    return switch (values) {
      case float[] floats -> layout.add(MemorySegment.ofArray(floats), bytes);
      case double[] doubles -> layout.add(MemorySegment.ofArray(doubles), bytes);
      case long[] longs -> layout.add(MemorySegment.ofArray(longs), bytes);
      case int[] ints -> layout.add(MemorySegment.ofArray(ints), bytes);
      case short[] shorts -> layout.add(MemorySegment.ofArray(shorts), bytes);
      case boolean[] flags -> layout.add(bytes, out -> writeFlags(flags, out));
      default -> layout.add(MemorySegment.ofArray((byte[]) values), bytes);
    };
  }

  private static void writeFlags(boolean[] flags, MemorySegment out) {
    for (int i = 0, count = (int) out.byteSize(); i < count; i++) {
      out.set(ValueLayout.JAVA_BOOLEAN, i, flags[i]);
    }
  }

  private void describe(JsonGenerator json) throws IOException {
    json.writeStartArray();
    for (long number : new long[] {length, validity, values, offsets}) {
      json.writeNumber(number);
    }
    for (ArrowBuffers child : children) {
      child.describe(json);
    }
    json.writeEndArray();
  }
}
