package dev.millrace.engine.chunk;

import dev.millrace.error.Origin;

/// Rows that follow each other in a [SharedRows]. As an element, it stands for all of them.
///
/// @param isFinal whether their columns have their final form
public record RowRun(SharedRows rows, int from, int count, boolean isFinal) {
  /// Returns some of the rows.
  public RowRun part(int first, int length) {
    return new RowRun(rows, from + first, length, isFinal);
  }

  /// Returns where one of the rows came from.
  public Origin origin(int row) {
    return rows.origins().source(from + row).origin(rows.origins().record(from + row), 0);
  }
}
