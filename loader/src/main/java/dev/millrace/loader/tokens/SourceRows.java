package dev.millrace.loader.tokens;

import java.util.List;
import org.jspecify.annotations.Nullable;

/// The rows of one source, as one rank plans them in one epoch. It is asked for them in the order
/// of their places.
sealed interface SourceRows permits CountedRows, EndlessRows {
  /// Returns where a row should lie in its batch, from 0 to 1, for the ranks to keep to their
  /// lanes.
  default double bestPosition(long taken) {
    return 0;
  }

  /// Returns a row, or null if the rank has no need of it and all its places count.
  ///
  /// @param taken how many rows the source has given before
  /// @param position its row in the global batch
  @Nullable List<Slice> row(long taken, int position, boolean isOwn);
}
