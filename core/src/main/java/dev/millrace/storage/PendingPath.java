package dev.millrace.storage;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/// Writes under a hidden name beside the target, which listings pass over, and renames on commit.
///
/// The writer holds a lock on the hidden file, which dies with its process. So the first write into
/// a folder can remove what killed writers have left there.
final class PendingPath extends PendingFile {
  private static final String OWN_PREFIX = ".millrace-" + UUID.randomUUID() + "-";
  private static final AtomicLong COUNT = new AtomicLong();
  private static final AtomicReference<@Nullable Path> LAST_SWEPT = new AtomicReference<>();
  private final Path target;
  private final Path hidden;
  private final SeekableByteChannel channel;
  private final OutputStream out;

  PendingPath(Path target) throws IOException {
    Path folder = target.getParent();
    if (folder == null || Files.isDirectory(target)) {
      throw new IOException("it is a folder");
    }
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder);
    }
    this.target = target;
    this.hidden = folder.resolve(OWN_PREFIX + COUNT.incrementAndGet() + ".part");
    this.channel =
        Files.newByteChannel(hidden, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    this.out = new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16);
    if (folder.getFileSystem().equals(FileSystems.getDefault())) {
      try {
        var _ = ((FileChannel) channel).tryLock();
        if (!folder.equals(LAST_SWEPT.getAndSet(folder))) {
          sweep(folder);
        }
      } catch (IOException e) {
        // Some network file systems have no locks. Then nothing is swept, and writing still works.
        System.getLogger("dev.millrace")
            .log(System.Logger.Level.TRACE, "cannot sweep " + folder, e);
      }
    }
  }

  private static void sweep(Path folder) throws IOException {
    try (DirectoryStream<Path> parts = Files.newDirectoryStream(folder, ".millrace-*.part")) {
      for (Path part : parts) {
        // Opening a file of our own would release its lock. An empty one may not be locked yet.
        if (!part.getFileName().toString().startsWith(OWN_PREFIX) && Files.size(part) > 0) {
          try (FileChannel other = FileChannel.open(part, StandardOpenOption.WRITE)) {
            if (other.tryLock() != null) {
              Files.delete(part);
            }
          }
        }
      }
    }
  }

  @Override
  public void write(byte[] bytes, int from, int length) throws IOException {
    if (!channel.isOpen()) {
      throw new IOException("the file is closed");
    }
    out.write(bytes, from, length);
  }

  @Override
  public void commit() throws IOException {
    try {
      out.flush();
      if (channel instanceof FileChannel file) {
        file.force(true);
      }
      if (!hidden.getFileSystem().equals(FileSystems.getDefault())) {
        channel.close(); // A zip entry exists only once it is closed. A local file keeps its lock.
      }
      Files.move(
          hidden, target, StandardCopyOption.ATOMIC_MOVE, StandardCopyOption.REPLACE_EXISTING);
    } finally {
      close();
    }
  }

  @Override
  public void close() throws IOException {
    try {
      channel.close();
    } finally {
      Files.deleteIfExists(hidden);
    }
  }
}
