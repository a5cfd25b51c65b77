package dev.millrace.format.files;

import dev.millrace.storage.DataFile;
import dev.millrace.storage.streams.BulkStream;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/// Reads a file onwards from any offset, for libraries that want a stream that can seek.
public final class MovableStream extends BulkStream {
  private final DataFile file;
  private @Nullable InputStream open;
  private long position;

  public MovableStream(DataFile file) {
    this.file = file;
  }

  public long position() {
    return position;
  }

  public void moveTo(long offset) throws IOException {
    if (offset != position) {
      close();
      position = offset;
    }
  }

  @Override
  public int read(byte[] into, int from, int length) throws IOException {
    if (open == null) {
      open = new BufferedInputStream(file.open(position));
    }
    int count = open.read(into, from, length);
    position += Math.max(0, count);
    return count;
  }

  @Override
  public void close() throws IOException {
    if (open != null) {
      open.close();
      open = null;
    }
  }
}
