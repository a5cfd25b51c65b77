package dev.millrace.operator;

import dev.millrace.engine.plan.HandOver;
import dev.millrace.tensor.BoolTensor;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnView;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Some batches while an [InPlaceStep] writes into them. Different threads may write different
/// rows.
final class InPlaceBatches {
  /// The array or the memory of one batch, and the feature of which it has one for each row.
  private record Target(Feature<?> output, Object array) {}

  /// A smaller batch is made on the heap, and travels together with others.
  private static final long LEAST_PLACED_BYTES = 1 << 20;

  private final InPlaceStep step;
  private final @Nullable HandOver memory;
  private final int size;
  private final Target[] targets;

  /// The rows that the step was given, for their other features.
  private final Row[] rows;

  InPlaceBatches(InPlaceStep step, int rows, int size, @Nullable HandOver memory) {
    this.memory = memory;
    this.step = step;
    this.size = size;
    this.rows = new Row[rows];
    this.targets = new Target[Math.ceilDiv(rows, size)];
  }

  /// Returns the bytes that were written, or -1 if the step cannot say the shape of its result
  /// beforehand.
  long write(Row row, long key, int index) {
    Target target = targetOf(index / size, row);
    if (target == null) {
      return -1;
    }
    step.write(row, key, target.output, target.array, index % size);
    // The input is let go, and keeps its place among the features.
    rows[index] = row.with(Feature.bool(target.output.name()), BoolTensor.scalar(true));
    return (long) target.output.shape().size()
        * ColumnType.of(target.output.dtype()).kind().width();
  }

  /// Tasks that share a batch must not each allocate it.
  private synchronized @Nullable Target targetOf(int batch, Row row) {
    Feature<?> output = targets[batch] == null ? step.output(row) : null;
    if (output != null) {
      long values = (long) rowsOf(batch).size() * output.shape().size();
      if (values > Integer.MAX_VALUE - Long.BYTES) {
        return null; // Stacking says so.
      }
      long bytes = values * ColumnType.of(output.dtype()).kind().width();
      targets[batch] =
          new Target(
              output,
              memory != null && bytes >= LEAST_PLACED_BYTES
                  ? memory.allocate(bytes)
                  : output.dtype().newArray((int) values));
    }
    return targets[batch];
  }

  private List<Row> rowsOf(int batch) {
    return Arrays.asList(rows).subList(batch * size, Math.min(rows.length, (batch + 1) * size));
  }

  RecordBatch finish(int batch) {
    Feature<?> output = targets[batch].output;
    int count = rowsOf(batch).size();
    ColumnView stacked =
        targets[batch].array instanceof MemorySegment placed
            ? new PlacedColumn(output, count, placed)
            : Column.of(output.dtype().wrap(targets[batch].array, output.shape().prepend(count)));
    return RecordBatch.of(rowsOf(batch)).with(Field.of(output), stacked);
  }
}
