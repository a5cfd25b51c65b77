package dev.millrace.engine.chunk;

/// Neighbouring rows of one file that were decoded together, such as a block of columns.
///
/// In a chunk, this one object takes the place of each of its rows, and the record number in the
/// origin says which row is meant. So a shuffle moves rows that have no objects. Only a source
/// whose output goes straight into a map may give these.
public abstract class SharedRows implements SizeEstimator.Weighed {
  public final long firstRecord;
  public final int count;

  protected SharedRows(long firstRecord, int count) {
    this.firstRecord = firstRecord;
    this.count = count;
  }

  /// Returns what a function is given for one row.
  public abstract Object element(long record);

  /// Returns the bytes of one row.
  @Override
  public abstract long bytes();

  /// Returns how many times their own size `element` and its like keep alive while they pass
  /// through a shuffle buffer. A block stays until the last of its rows has been drawn.
  public static double pinning(Object element) {
    return element instanceof SharedRows rows ? 1 + Math.log(rows.count) : 1;
  }
}
