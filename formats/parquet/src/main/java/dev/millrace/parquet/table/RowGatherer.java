package dev.millrace.parquet.table;

import dev.millrace.access.PackedStrings;
import dev.millrace.columns.Columns;
import dev.millrace.columns.FeatureWriter;
import dev.millrace.columns.Gaps;
import dev.millrace.columns.StringColumn;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.operator.FeatureStep;
import dev.millrace.parquet.page.ColumnValues;
import dev.millrace.tensor.Feature;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Copies rows out of their blocks, into single rows or straight into a batch.
final class RowGatherer extends FeatureStep<ColumnBlock.Place> {
  /// So many rows are gathered one column at a time.
  private static final int ROWS_AT_ONCE = 1024;

  RowGatherer(List<Feature<?>> features, Gaps gaps) {
    super(features, gaps);
  }

  @Override
  public String id() {
    return "gather columns";
  }

  @Override
  protected @Nullable BitSet parse(ColumnBlock.Place place, Columns columns, int row) {
    BitSet missing = null;
    for (int c = 0; c < writers.length; c++) {
      if (!write(
          writers[c],
          place.block().columns[c],
          place.row(),
          columns.array(c),
          columns.rowIn(c, row))) {
        missing = with(missing, c);
      }
    }
    return missing;
  }

  /// Returns false if the value is missing, and may be.
  private static boolean write(
      FeatureWriter writer, ColumnValues source, int from, Object array, int row) {
    if (source.isNull(from)) {
      return writer.writeMissing(array, row);
    }
    int[] offsets = source.offsets();
    int[] slots = source.slots();
    if (offsets == null) {
      writer.write(source.values(), source.slot(from), 1, array, row);
    } else if (slots == null) {
      writer.write(source.values(), offsets[from], offsets[from + 1] - offsets[from], array, row);
    } else {
      return writer.write(
          source.values(), slots, offsets[from], offsets[from + 1] - offsets[from], array, row);
    }
    return true;
  }

  @Override
  public void writeAll(
      Chunk<? extends ColumnBlock.Place> inputs, int from, int count, Columns columns, int row) {
    for (int done = 0; done < count; done += ROWS_AT_ONCE) {
      var rows = new Rows(inputs, from + done, Math.min(ROWS_AT_ONCE, count - done));
      for (int c = 0; c < writers.length; c++) {
        rows.gather(writers[c], c, columns.array(c), row + done);
      }
    }
  }

  /// Rows from any blocks. After a shuffle each value is a cache miss, so a column is gathered in
  /// several short loops, which keep many misses in flight at once.
  private static final class Rows {
    private final ColumnValues[][] blocks;
    private final int[] places;
    private final Object[] values;
    private final int[] slots;
    private long[] spans = {};

    Rows(Chunk<?> inputs, int from, int count) {
      blocks = new ColumnValues[count][];
      places = new int[count];
      values = new Object[count];
      slots = new int[count];
      for (int i = 0; i < count; i++) {
        var block = (ColumnBlock) inputs.raw(from + i);
        blocks[i] = block.columns;
        places[i] = (int) (inputs.record(from + i) - block.firstRecord);
      }
    }

    void gather(FeatureWriter writer, int column, Object array, int row) {
      boolean done = writer.isScalar() && locate(column) && copy(writer, array, row);
      for (int i = 0; !done && i < places.length; i++) {
        if (!write(writer, blocks[i][column], places[i], array, row + i)) {
          throw FeatureWriter.cannotBatch();
        }
      }
    }

    /// Finds each row's value. Returns false if the column is a list.
    private boolean locate(int column) {
      boolean flat = true;
      for (int i = 0; i < places.length; i++) {
        ColumnValues source = blocks[i][column];
        flat &= source.offsets() == null;
        values[i] = source.values();
        slots[i] = flat ? source.slot(places[i]) : 0;
      }
      return flat;
    }

    /// Returns false if the array is of a type that has no loop of its own.
    private boolean copy(FeatureWriter writer, Object array, int row) {
      switch (array) {
        case float[] floats -> {
          for (int i = 0; i < slots.length; i++) {
            if (slots[i] >= 0 && values[i] instanceof float[] source) {
              floats[row + i] = source[slots[i]];
            } else {
              copyOther(writer, i, array, row);
            }
          }
        }
        case long[] longs -> {
          for (int i = 0; i < slots.length; i++) {
            if (slots[i] >= 0 && values[i] instanceof long[] source) {
              longs[row + i] = source[slots[i]];
            } else {
              copyOther(writer, i, array, row);
            }
          }
        }
        case double[] doubles -> {
          for (int i = 0; i < slots.length; i++) {
            if (slots[i] >= 0 && values[i] instanceof double[] source) {
              doubles[row + i] = source[slots[i]];
            } else {
              copyOther(writer, i, array, row);
            }
          }
        }
        case int[] ints -> {
          for (int i = 0; i < slots.length; i++) {
            if (slots[i] >= 0 && values[i] instanceof int[] source) {
              ints[row + i] = source[slots[i]];
            } else {
              copyOther(writer, i, array, row);
            }
          }
        }
        case StringColumn strings -> copyStrings(writer, strings, row);
        default -> {
          return false;
        }
      }
      return true;
    }

    private void copyStrings(FeatureWriter writer, StringColumn strings, int row) {
      spans = spans.length > 0 ? spans : new long[slots.length];
      for (int i = 0; i < slots.length; i++) {
        if (slots[i] >= 0) {
          var source = (PackedStrings) values[i];
          spans[i] = source.spans()[slots[i]];
          values[i] = source.bytes();
        }
      }
      for (int i = 0; i < slots.length; i++) {
        if (slots[i] >= 0) {
          strings.set(row + i, (byte[]) values[i], (int) (spans[i] >>> 32), (int) spans[i]);
        } else {
          copyOther(writer, i, strings, row);
        }
      }
    }

    private void copyOther(FeatureWriter writer, int i, Object array, int row) {
      if (slots[i] >= 0) {
        writer.write(values[i], slots[i], 1, array, row + i);
      } else if (!writer.writeMissing(array, row + i)) {
        throw FeatureWriter.cannotBatch();
      }
    }
  }
}
