package dev.millrace.format;

import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/// A table that reads any rows about as fast as neighbouring ones. On a local disk it is shuffled
/// globally. All its blocks know their rows.
public interface NumberedTable extends Table {
  /// Returns some rows of a block, which are counted from its first and come in rising order.
  ///
  /// @throws dev.millrace.error.DataException if any of them cannot be read
  RecordBatch take(Block block, Schema columns, long[] rows);

  /// Returns the lengths of some rows' lists in a column, if the files say them.
  default Optional<int[]> lengths(Block block, String column, long[] rows) {
    return Optional.empty();
  }

  /// If the files are one run of tokens, with no rows of their own, returns them in rows of this
  /// length.
  default Optional<NumberedTable> inRunsOf(int length) {
    return Optional.empty();
  }

  @Override
  default BlockReader read(Block block, Schema columns, long firstRow) {
    var next = new AtomicLong(firstRow);
    return most -> {
      for (int count = Math.clamp(block.rows() - next.get(), 0, most); count > 0; count /= 2) {
        try {
          RecordBatch rows =
              take(block, columns, LongStream.range(next.get(), next.get() + count).toArray());
          next.addAndGet(count);
          return rows;
        } catch (StorageException e) {
          throw e;
        } catch (DataException e) {
          if (count == 1) {
            next.incrementAndGet();
            throw new BadRows(1, e);
          }
        }
      }
      return null;
    };
  }
}
