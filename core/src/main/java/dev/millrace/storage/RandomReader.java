package dev.millrace.storage;

import java.io.Closeable;
import java.io.IOException;

/// Reads a file at any offset. All reads are of the same version of it. It is thread-safe.
public interface RandomReader extends Closeable {
  /// Fills `into` with the bytes from `offset`.
  void read(long offset, byte[] into) throws IOException;

  @Override
  default void close() throws IOException {}
}
