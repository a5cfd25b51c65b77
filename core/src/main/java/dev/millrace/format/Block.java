package dev.millrace.format;

import dev.millrace.storage.DataFile;

/// Rows that can be read by themselves: a row group, or a whole file. Its sizes are estimates. They
/// decide how data is mixed, so they must follow from the file alone.
///
/// @param index its number in its file, for the table's own use
/// @param firstRecord the number of its first row in its file
/// @param rows [#UNKNOWN] if only reading it can tell
/// @param bytes the size of the wanted columns, uncompressed
public record Block(
    DataFile file, int index, long firstRecord, long rows, long bytes, Costs costs) {
  /// Stands for a number of rows that is not known.
  public static final long UNKNOWN = -1;

  /// What it takes to read the wanted columns.
  ///
  /// @param storedBytes their size in the file
  /// @param decodedBytes the memory that they take, with all that a dictionary hides
  /// @param seekBytes how many of the stored bytes are read in vain by a reader that starts in the
  ///   middle
  /// @param readerBytes the memory that an open reader holds
  /// @param byColumn whether the other columns are left unread
  public record Costs(
      long storedBytes, long decodedBytes, long seekBytes, long readerBytes, boolean byColumn) {
    /// Returns whether a reader reaches a row without reading all those before it.
    public boolean canSeek() {
      return seekBytes < storedBytes;
    }
  }

  /// Returns a block of rows that can be reached at once, and take `bytes` in the file and in
  /// memory.
  public static Block of(DataFile file, int index, long firstRecord, long rows, long bytes) {
    return new Block(file, index, firstRecord, rows, bytes, new Costs(bytes, bytes, 0, 0, false));
  }

  /// Returns a whole file that is read from its start, and whose rows have not been counted.
  public static Block ofStream(DataFile file) {
    long size = file.stat().size();
    return new Block(file, 0, 0, UNKNOWN, size, new Costs(size, size, size, 2 << 20, false));
  }

  /// Returns this block with another number of rows.
  public Block withRows(long other) {
    return new Block(file, index, firstRecord, other, bytes, costs);
  }
}
