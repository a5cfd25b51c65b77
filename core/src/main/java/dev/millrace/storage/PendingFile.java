package dev.millrace.storage;

import java.io.IOException;
import java.io.OutputStream;

/// A file that is being written. It appears under its name only on [#commit]; closing it without a
/// commit discards what was written.
public abstract class PendingFile extends OutputStream {
  /// For implementations of [Storage].
  protected PendingFile() {}

  /// Publishes the complete file, durably, and closes this stream.
  public abstract void commit() throws IOException;

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public abstract void write(byte[] bytes, int from, int length) throws IOException;
}
