package dev.millrace.storage;

import java.io.Closeable;
import java.io.IOException;

/// Reads a file at any offset. All reads are of the same version of it. It is thread-safe.
public interface RandomReader extends Closeable {
  /// Fills `into` with the bytes from `offset`.
  void read(long offset, byte[] into) throws IOException;

  /// Like [#read(long, byte[])], but fills only the first `length` bytes.
  default void read(long offset, byte[] into, int length) throws IOException {
    byte[] exact = length == into.length ? into : new byte[length];
    read(offset, exact);
    System.arraycopy(exact, 0, into, 0, length);
  }

  /// Reads some ranges, and lays them end to end in `into`.
  default void gather(long[] offsets, int[] lengths, byte[] into) throws IOException {
    for (int range = 0, at = 0; range < offsets.length; at += lengths[range++]) {
      var bytes = new byte[lengths[range]];
      read(offsets[range], bytes);
      System.arraycopy(bytes, 0, into, at, bytes.length);
    }
  }

  @Override
  default void close() throws IOException {}
}
