package dev.millrace.loader.tokens;

import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.tensor.Column;
import java.lang.reflect.Array;

/// Some numbers in an array.
record Span(Object array, int from, int length) {
  /// Returns one row of a column of lists.
  static Span of(Column lists, int row) {
    return new Span(
        lists.leaf().values(), lists.start(row), lists.start(row + 1) - lists.start(row));
  }

  static Span of(SharedRows.Place row, int column) {
    return of(row.batch().column(column), row.row());
  }

  long integer(int index) {
    return switch (array) {
      case long[] longs -> longs[from + index];
      case int[] ints -> ints[from + index];
      default -> Array.getLong(array, from + index);
    };
  }
}
