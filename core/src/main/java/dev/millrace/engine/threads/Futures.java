package dev.millrace.engine.threads;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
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
      throw new UncheckedIOException(e);
    }
  }

  /// Like [#await], but for work that may throw an `IOException`.
  public static <T> T awaitIo(Future<T> result, String doing) throws IOException {
    try {
      return result.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof IOException failure) {
        throw failure;
      }
      throw unchecked(requireNonNull(e.getCause()));
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while " + doing);
    }
  }

  /// Returns `thrown` as an unchecked exception, for the caller to throw. An `Error` is thrown from
  /// here.
  public static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException unchecked
        ? unchecked
        : new IllegalStateException(thrown);
  }
}
