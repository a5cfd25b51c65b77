package dev.millrace.tensor;

/// The values of one column of a [RecordBatch], which may still lie elsewhere, in another order or
/// in a dictionary. A view saves a copy for whoever can read the values where they are.
public interface ColumnView {
  /// Returns the type.
  ColumnType type();

  /// Returns the number of rows.
  int length();

  /// Returns about how many bytes of memory its rows take.
  long bytes();

  /// Returns the values in a column of their own.
  Column plain();
}
