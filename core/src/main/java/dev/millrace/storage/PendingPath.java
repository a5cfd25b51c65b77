package dev.millrace.storage;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryIteratorException;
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
  private static final System.Logger LOG = System.getLogger("dev.millrace");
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
    boolean local = folder.getFileSystem().equals(FileSystems.getDefault());
    if (local && !folder.equals(LAST_SWEPT.getAndSet(folder))) {
      sweep(folder);
    }
    Path name;
    SeekableByteChannel opened;
    do {
      name = folder.resolve(OWN_PREFIX + COUNT.incrementAndGet() + ".part");
      opened = Files.newByteChannel(name, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    } while (local && !claim((FileChannel) opened, name));
    this.hidden = name;
    this.channel = opened;
    this.out = new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16);
  }

  /// Locks a new file, or closes it and returns false if another process's sweep came first.
  private static boolean claim(FileChannel file, Path name) throws IOException {
    try {
      if (file.tryLock() != null && Files.exists(name)) {
        return true;
      }
    } catch (IOException _) {
      return true; // Some network file systems have no locks. Then nothing is swept either.
    }
    file.close();
    return false;
  }

  private static synchronized void sweep(Path folder) {
    try (DirectoryStream<Path> parts = Files.newDirectoryStream(folder, ".millrace-*.part")) {
      for (Path part : parts) {
        // Opening a file of our own would release its lock.
        if (!part.getFileName().toString().startsWith(OWN_PREFIX)) {
          removeIfAbandoned(part);
        }
      }
    } catch (IOException | DirectoryIteratorException e) {
      LOG.log(System.Logger.Level.TRACE, "cannot sweep " + folder, e);
    }
  }

  private static void removeIfAbandoned(Path part) {
    try (FileChannel other = FileChannel.open(part, StandardOpenOption.WRITE)) {
      if (other.tryLock() != null) {
        Files.delete(part);
      }
    } catch (IOException e) {
      LOG.log(System.Logger.Level.TRACE, "cannot remove " + part, e);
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
