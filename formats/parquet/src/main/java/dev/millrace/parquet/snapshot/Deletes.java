package dev.millrace.parquet.snapshot;

import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/// The rows that have been deleted from one file.
///
/// @param id changes when they do
/// @param count how many they are, or [Block#UNKNOWN]
/// @param positions reads the numbers of those that are deleted by their place
public record Deletes(
    String id, long count, Supplier<LongStream> positions, List<ByValue> byValue) {
  /// No row is deleted.
  public static final Deletes NONE = new Deletes("", 0, LongStream::empty, List.of());

  /// Deletes each row that equals one of another file's in some columns.
  public record ByValue(List<TableColumn> keys, DataFile file) {}
}
