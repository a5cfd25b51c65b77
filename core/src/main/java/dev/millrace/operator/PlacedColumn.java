package dev.millrace.operator;

import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnView;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Field;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/// Tensors of bytes or floats that a step has written straight into the memory of a [HandOver].
///
/// @param feature the type and the shape of each
public record PlacedColumn(Feature<?> feature, int length, MemorySegment memory)
    implements ColumnView {
  @Override
  public ColumnType type() {
    return Field.of(feature).type();
  }

  @Override
  public long bytes() {
    return memory.byteSize();
  }

  @Override
  public Column plain() {
    Object values =
        feature.dtype() == DType.UINT8
            ? memory.toArray(ValueLayout.JAVA_BYTE)
            : memory.toArray(ValueLayout.JAVA_FLOAT);
    return Column.of(feature.dtype().wrap(values, feature.shape().prepend(length)));
  }
}
