package dev.millrace.engine;

import static java.util.Objects.requireNonNull;

import dev.millrace.columns.Handles;
import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/// Waits for another thread's result, and throws its failure as if this thread had met it.
public final class Futures {
  private Futures() {}

  /// Returns the result of work that throws no checked exception.
  ///
  /// @param doing what ends the message "interrupted while ..."
  public static <T> T await(Future<T> result, String doing) {
    try {
      return awaitIo(result, doing);
    } catch (IOException e) {
      throw Handles.unchecked(e);
    }
  }

  /// Is [#await] for work that may throw an `IOException`.
  public static <T> T awaitIo(Future<T> result, String doing) throws IOException {
    try {
      return result.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof IOException failure) {
        throw failure;
      }
      throw Handles.unchecked(requireNonNull(e.getCause()));
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while " + doing);
    }
  }
}
