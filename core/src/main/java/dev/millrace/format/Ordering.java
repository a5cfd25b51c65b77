package dev.millrace.format;

import static dev.millrace.Parallelism.AUTOTUNE;

import dev.millrace.Dataset;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Row;
import java.util.List;
import java.util.function.Function;

/// How to order training data, with the facts that size its buffers.
///
/// @param bytesEach about how much memory one record takes, uncompressed
public record Ordering(ShuffleKind kind, long records, long bytesEach) {
  // These are constants, so that the order is the same on every machine. They fit the budget of a
  // 256 MB heap.
  private static final long BUFFER_BYTES = 64_000_000;
  private static final long BLOCK_BYTES = 1_000_000;
  private static final int BLOCKS_AT_ONCE = 32;

  /// A parsed row takes about this many times the memory of its record.
  private static final int ROW_GROWTH = 8;

  /// Returns the number of records in a shuffle buffer.
  public int bufferSize() {
    return Math.clamp(BUFFER_BYTES / bytesEach, 1, (int) Math.min(records, Integer.MAX_VALUE));
  }

  /// Shuffles `indexable` globally or in blocks.
  public <T> Dataset<T> byIndex(Dataset<T> indexable) {
    return kind == ShuffleKind.GLOBAL
        ? indexable.globalShuffle()
        : indexable.blockShuffle(Math.clamp(BLOCK_BYTES / bytesEach, 1, 10_000), BLOCKS_AT_ONCE);
  }

  /// Returns the rows that `reader` gives for `files`, in this order.
  public Dataset<Row> of(List<DataFile> files, Function<List<DataFile>, Dataset<Row>> reader) {
    return switch (kind) {
      case NONE -> reader.apply(files);
      case GLOBAL, BLOCKS -> byIndex(reader.apply(files));
      case BUFFER ->
          bufferSize() == records || files.size() == 1
              ? reader.apply(files).shuffle(bufferSize())
              : Dataset.listFiles(files)
                  .shuffleAll()
                  .interleave(file -> reader.apply(List.of(file)), AUTOTUNE)
                  .shuffle(Math.max(1, bufferSize() / ROW_GROWTH));
    };
  }
}
