package dev.millrace.operator;

import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import org.jspecify.annotations.Nullable;

/// A step that replaces one feature of a row by a large tensor, and can write that straight into
/// its batch.
public interface InPlaceStep extends Step<Row, Row> {
  /// Returns the name, the type and the shape of what `row` gives, or null if they are not known
  /// before the work is done.
  @Nullable Feature<?> output(Row row);

  /// Does the work of `apply` into `array`, which holds the `output` of every row of a batch. It is
  /// an array of that type, or a `MemorySegment`.
  void write(Row row, long key, Feature<?> output, Object array, int index);
}
