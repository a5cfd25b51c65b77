package dev.millrace.engine.plan;

import dev.millrace.engine.chunk.RowRun;
import dev.millrace.tensor.RecordBatch;
import java.util.Optional;
import java.util.function.UnaryOperator;

/// A source that can give the elements at some [Places] without making the others. Its position is
/// the number of elements before.
public interface Divisible<T> {
  /// Returns the number of elements in a pass, which may take reading. The workers share that work
  /// where they can.
  long count(Context context, int worker, int workers);

  /// Opens the elements that a worker takes.
  Cursor<T> open(Context context, Places places);

  /// Like [Plan#inRuns], for the elements that a worker takes.
  default Optional<Plan<RowRun>> inRuns(UnaryOperator<RecordBatch> finish, Places places) {
    return Optional.empty();
  }

  /// See [BatchPlaces#inLanes].
  default boolean hasLanes() {
    return true;
  }
}
