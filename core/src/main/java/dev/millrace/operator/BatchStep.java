package dev.millrace.operator;

import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;

/// A step on rows that can also do a whole batch, column by column. Behind a parser, no single row
/// is then made.
public interface BatchStep {
  /// Returns the batch of what the step gives for each row. It may throw for any reason, and the
  /// rows are then done one by one.
  Batch<Row> applyToAll(Batch<Row> rows);
}
