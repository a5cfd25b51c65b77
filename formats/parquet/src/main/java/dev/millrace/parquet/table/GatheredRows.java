package dev.millrace.parquet.table;

import dev.millrace.engine.chunk.Chunk;
import java.util.BitSet;

/// Where some rows lie, in any blocks. It is filled again for each group of rows.
final class GatheredRows {
  /// The cells of so many rows stay in a core's cache while each column is taken from them.
  static final int MOST = 1024;

  private static final int CELLS_IN_CACHE_LINE = 16;

  final ColumnBlock[] blocks;
  final int[] places;
  final int[][] cells;
  final Object[][] sources;

  /// The index of each row's first cell.
  final int[] starts;

  /// The features that some of the rows do not have in cells.
  final BitSet inColumns = new BitSet();

  int count;

  // The cells and the bytes of the column of strings that is being gathered.
  final int[] columnCells;
  final byte[][] columnTexts;

  /// Keeps the JIT compiler from dropping the reads that fetch the cells.
  int fetched;

  GatheredRows(int room) {
    blocks = new ColumnBlock[room];
    places = new int[room];
    cells = new int[room][];
    sources = new Object[room][];
    starts = new int[room];
    columnCells = new int[room];
    columnTexts = new byte[room][];
  }

  void locate(Chunk<?> inputs, int from, int rows, int width) {
    count = rows;
    inColumns.clear();
    for (int i = 0; i < rows; i++) {
      var block = (ColumnBlock) inputs.raw(from + i);
      blocks[i] = block;
      places[i] = (int) (inputs.record(from + i) - block.firstRecord);
      cells[i] = block.cells;
      sources[i] = block.sources;
      starts[i] = places[i] * width;
      if (block.inColumns != null) {
        inColumns.or(block.inColumns);
      }
    }
    // A loop that does nothing else keeps many cache misses in flight at once.
    int sum = 0;
    for (int cell = width - 1; cell >= 0; cell -= CELLS_IN_CACHE_LINE) {
      for (int i = 0; i < rows; i++) {
        sum += cells[i][starts[i] + cell];
      }
    }
    fetched = sum;
  }

  /// Fills [#columnTexts], and brings the strings that [#columnCells] refer to into the cache.
  void fetchStrings(int column, int lengthBits) {
    for (int i = 0; i < count; i++) {
      columnTexts[i] = (byte[]) sources[i][column];
    }
    int sum = 0;
    for (int i = 0; i < count; i++) {
      int start = (columnCells[i] & ~(columnCells[i] >> 31)) >>> lengthBits;
      sum += start < columnTexts[i].length ? columnTexts[i][start] : 0;
    }
    fetched = sum;
  }

  /// Brings both ends of each row's list into the cache.
  void fetchFloats(int column, int size) {
    float sum = 0;
    for (int i = 0; size > 0 && i < count; i++) {
      var floats = (float[]) sources[i][column];
      sum += floats[places[i] * size] + floats[places[i] * size + size - 1];
    }
    fetched = (int) sum;
  }

  /// Does the same for [CellLayout.EvenLists].
  void fetchLists(int column) {
    float sum = 0;
    for (int i = 0; i < count; i++) {
      if (sources[i][column] instanceof CellLayout.EvenLists(float[] floats, int length)
          && length > 0) {
        sum += floats[places[i] * length] + floats[places[i] * length + length - 1];
      }
    }
    fetched = (int) sum;
  }
}
