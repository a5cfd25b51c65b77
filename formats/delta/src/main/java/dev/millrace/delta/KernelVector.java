package dev.millrace.delta;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.tensor.Column;
import io.delta.kernel.data.ArrayValue;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.MapValue;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StructType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Shows `size` rows of a checkpoint's column, from `first`, to Kernel. It has the types that
/// actions are made of.
record KernelVector(DataType type, Column column, int first, int size) implements ColumnVector {
  @Override
  public DataType getDataType() {
    return type;
  }

  @Override
  public int getSize() {
    return size;
  }

  @Override
  public void close() {}

  @Override
  public boolean isNullAt(int row) {
    return column.isNull(first + row);
  }

  @Override
  public boolean getBoolean(int row) {
    return ((boolean[]) column.values())[first + row];
  }

  @Override
  public int getInt(int row) {
    return ((int[]) column.values())[first + row];
  }

  @Override
  public long getLong(int row) {
    return ((long[]) column.values())[first + row];
  }

  @Override
  public @Nullable String getString(int row) {
    return isNullAt(row)
        ? null
        : new String((byte[]) column.values(), column.start(first + row), lengthOf(row), UTF_8);
  }

  private int lengthOf(int row) {
    return column.start(first + row + 1) - column.start(first + row);
  }

  @Override
  public ColumnVector getChild(int field) {
    return new KernelVector(
        ((StructType) type).at(field).getDataType(), column.children().get(field), first, size);
  }

  @Override
  public @Nullable ArrayValue getArray(int row) {
    return isNullAt(row)
        ? null
        : new Items(
            itemsOf(row, ((ArrayType) type).getElementType(), column.children().getFirst()));
  }

  @Override
  public @Nullable MapValue getMap(int row) {
    List<Column> pair = column.children().getFirst().children();
    var map = (MapType) type;
    return isNullAt(row)
        ? null
        : new Entries(
            itemsOf(row, map.getKeyType(), pair.getFirst()),
            itemsOf(row, map.getValueType(), pair.getLast()));
  }

  private ColumnVector itemsOf(int row, DataType own, Column items) {
    return new KernelVector(own, items, column.start(first + row), lengthOf(row));
  }

  private record Items(ColumnVector getElements) implements ArrayValue {
    @Override
    public int getSize() {
      return getElements.getSize();
    }
  }

  private record Entries(ColumnVector getKeys, ColumnVector getValues) implements MapValue {
    @Override
    public int getSize() {
      return getKeys.getSize();
    }
  }
}
