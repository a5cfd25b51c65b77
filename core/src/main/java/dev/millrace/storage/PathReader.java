package dev.millrace.storage;

import static java.util.Objects.requireNonNull;

import dev.millrace.storage.local.OpenFiles;
import dev.millrace.storage.local.WatchedReader;
import dev.millrace.storage.streams.BulkStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/// Reads the version of a file that was listed, and fails if another program writes to the file
/// meanwhile.
///
/// A writer sets the modification time before it changes any byte. So bytes are the listed
/// version's if the time is still the same after they were read. A file that is removed or replaced
/// by a rename stays whole for a reader that has it open.
final class PathReader implements RandomReader, WatchedReader {
  /// The JDK stages each read in a direct buffer of its size, which the thread then keeps.
  private static final int LONGEST_READ = 1 << 20;

  private final Path path;
  private final FileInfo listed;
  private final @Nullable Object fileKey;
  private final AtomicBoolean closed = new AtomicBoolean();

  /// Null if the process has too many files open. Then each read opens the file.
  private final @Nullable SeekableByteChannel kept;

  PathReader(Path path, FileInfo listed) throws IOException {
    this.path = path;
    this.listed = listed;
    SeekableByteChannel channel = Files.newByteChannel(path);
    try {
      BasicFileAttributes now = Files.readAttributes(path, BasicFileAttributes.class);
      requireListed(now);
      this.fileKey = now.fileKey();
    } catch (IOException | RuntimeException e) {
      channel.close();
      throw e;
    }
    this.kept = OpenFiles.tryKeep() ? channel : null;
    if (kept == null) {
      channel.close();
    }
  }

  static FileInfo info(String path, BasicFileAttributes attributes) {
    return FileInfo.of(
        path,
        attributes.size(),
        attributes.size() + "@" + attributes.lastModifiedTime().to(TimeUnit.NANOSECONDS));
  }

  private void requireListed(BasicFileAttributes now) throws IOException {
    if (!info(listed.path(), now).equals(listed)) {
      throw new IOException("it has changed since it was listed");
    }
  }

  @Override
  public void requireUnchanged() throws IOException {
    try {
      BasicFileAttributes now = Files.readAttributes(path, BasicFileAttributes.class);
      if (kept == null || Objects.equals(now.fileKey(), fileKey)) {
        requireListed(now);
      }
    } catch (NoSuchFileException e) {
      if (kept == null) {
        throw e;
      }
    }
  }

  @Override
  public void read(long offset, byte[] into) throws IOException {
    readUnchecked(offset, into);
    requireUnchanged();
  }

  @Override
  public void read(long offset, byte[] into, int length) throws IOException {
    fill(offset, into, length);
    requireUnchanged();
  }

  @Override
  public void readUnchecked(long offset, byte[] into) throws IOException {
    fill(offset, into, into.length);
  }

  /// Neighbouring ranges are read as one, and the file is checked once.
  @Override
  public void gather(long[] offsets, int[] lengths, byte[] into) throws IOException {
    for (int range = 0, at = 0; range < offsets.length; ) {
      long start = offsets[range];
      int length = 0;
      for (; range < offsets.length && offsets[range] == start + length; range++) {
        length += lengths[range];
      }
      for (int done = 0; done < length; ) {
        done += readSome(start + done, into, at + done, length - done);
      }
      at += length;
    }
    requireUnchanged();
  }

  private void fill(long offset, byte[] into, int length) throws IOException {
    for (int done = 0; done < length; ) {
      done += readSome(offset + done, into, done, length - done);
    }
  }

  private int readSome(long offset, byte[] into, int from, long most) throws IOException {
    if (closed.get()) {
      throw new ClosedChannelException();
    }
    var target = ByteBuffer.wrap(into, from, (int) Math.min(most, LONGEST_READ));
    int count;
    try (SeekableByteChannel brief = kept == null ? Files.newByteChannel(path) : null) {
      SeekableByteChannel channel = requireNonNull(kept != null ? kept : brief);
      count =
          channel instanceof FileChannel file
              ? file.read(target, offset)
              : channel.position(offset).read(target);
    }
    if (count < 0) {
      requireUnchanged();
      throw new IOException("it became shorter while it was read");
    }
    return count;
  }

  /// Returns the bytes from `start` up to `end` as a stream, which closes this reader.
  InputStream range(long start, long end) {
    return new BulkStream() {
      private long offset = start;

      @Override
      public int read(byte[] into, int from, int length) throws IOException {
        if (offset == end) {
          return length == 0 ? 0 : -1;
        }
        int count = readSome(offset, into, from, Math.min(length, end - offset));
        requireUnchanged();
        offset += count;
        return count;
      }

      @Override
      public void close() throws IOException {
        PathReader.this.close();
      }
    };
  }

  @Override
  public void close() throws IOException {
    if (!closed.getAndSet(true) && kept != null) {
      OpenFiles.release();
      kept.close();
    }
  }
}
