package dev.millrace.parquet.snapshot;

import dev.millrace.format.ValueRange;
import dev.millrace.storage.DataFile;
import java.util.Map;
import java.util.function.Function;

/// One Parquet file of a table, as its log describes it.
///
/// @param rows with the deleted ones, or [Block#UNKNOWN]
/// @param partition the columns that have one value in all its rows, as ranges of that value
/// @param statistics gives the range of any other column, by its name
public record TableFile(
    DataFile file,
    long size,
    long rows,
    Map<String, ValueRange> partition,
    Function<String, ValueRange> statistics,
    Deletes deletes) {
  /// Returns what is known of a column.
  public ValueRange range(String column) {
    ValueRange constant = partition.get(column);
    return constant != null ? constant : statistics.apply(column);
  }
}
