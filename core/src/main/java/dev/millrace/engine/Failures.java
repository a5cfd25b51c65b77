package dev.millrace.engine;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/// Gives a failure its place.
public final class Failures {
  private Failures() {}

  /// Returns `thrown` as the one exception that names the element and the stage. A place or a stage
  /// that it already names is kept, as the more exact.
  public static DataException locate(RuntimeException thrown, Origin origin, String stage) {
    if (thrown instanceof CancellationException cancelled) {
      throw cancelled;
    }
    if (thrown instanceof StorageException storage) {
      return storage;
    }
    if (thrown instanceof DataException known) {
      return known.stage().isPresent()
          ? known
          : new DataException(
              known.problem(),
              known.origin().orElse(origin),
              stage,
              known.getCause() == null ? known : known.getCause());
    }
    return new DataException(thrown.toString(), origin, stage, thrown);
  }

  /// Returns what a user's function gave, which must not be null.
  public static <T> T nonNull(@Nullable T result) {
    if (result == null) {
      throw new DataException("the function gave null; a dataset holds no nulls");
    }
    return result;
  }
}
