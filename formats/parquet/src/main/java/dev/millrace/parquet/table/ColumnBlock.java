package dev.millrace.parquet.table;

import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.parquet.footer.Leaf;
import dev.millrace.parquet.page.ColumnValues;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// Neighbouring rows of the wanted columns. It is small, since one row that waits in a shuffle
/// keeps all of it alive.
final class ColumnBlock extends SharedRows {
  /// One row of a block.
  record Place(ColumnBlock block, int row) {}

  final ColumnValues[] columns;

  /// How each column is stored, or null if the file lacks it.
  final @Nullable Leaf[] leaves;

  private final long rowBytes;

  ColumnBlock(long firstRecord, int count, ColumnValues[] columns, @Nullable Leaf[] leaves) {
    super(firstRecord, count);
    this.columns = columns;
    this.leaves = leaves;
    this.rowBytes =
        Math.ceilDiv(Arrays.stream(columns).mapToLong(ColumnValues::bytes).sum(), count);
  }

  @Override
  public Place element(long record) {
    return new Place(this, (int) (record - firstRecord));
  }

  @Override
  public long bytes() {
    return rowBytes;
  }
}
