package dev.millrace.csv;

import dev.millrace.Dataset;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;

/// Reads CSV files as rows.
///
/// ```java
/// var label = int64("label");
/// var features = floats("features", 3);
/// Dataset<Row> typed = Csv.reader().columns(label).pack(features, "a", "b", "c").read("data/*.csv");
/// Dataset<Row> inferred = Csv.read("titanic.csv");
/// ```
///
/// Columns are bound by each file's own header. Compression, encoding, separator, decimal mark,
/// title rows and empty rows are detected, and what is ambiguous is an error that says what to set
/// on a [CsvReader].
public final class Csv {
  private Csv() {}

  /// Returns the rows in a file, a folder or a glob: the columns given or, with none given, all of
  /// them, with inferred types.
  public static Dataset<Row> read(String pattern, Feature<?>... columns) {
    return (columns.length == 0 ? reader() : reader().columns(columns)).read(pattern);
  }

  /// Returns a reader that detects and infers everything, to change settings on.
  public static CsvReader reader() {
    return new CsvReader(new Options());
  }
}
