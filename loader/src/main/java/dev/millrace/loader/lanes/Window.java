package dev.millrace.loader.lanes;

import dev.millrace.engine.chunk.RowOrigins;
import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.engine.chunk.Source;
import dev.millrace.format.BadRows;
import java.util.List;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/// Some of a lane's rows, mixed.
///
/// @param first the number of its first row in its lane
/// @param rows null if none of them could be read
/// @param failures those of its rows that could not be read, by their numbers in it
/// @param isFinal whether its columns have their final form
record Window(
    long first,
    int size,
    @Nullable SharedRows rows,
    RowOrigins origins,
    NavigableMap<Integer, BadRows> failures,
    long bytes,
    boolean isFinal) {
  long end() {
    return first + size;
  }

  /// The origins of rows that were gathered from several pieces.
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Gathered(List<RowOrigins> pieces, int[] sources, int[] rows) implements RowOrigins {
    @Override
    public Source source(int row) {
      return pieces.get(sources[row]).source(rows[row]);
    }

    @Override
    public long record(int row) {
      return pieces.get(sources[row]).record(rows[row]);
    }

    @Override
    public long key(int row) {
      return pieces.get(sources[row]).key(rows[row]);
    }
  }
}
