package dev.millrace.storage;

import dev.millrace.error.StorageException;
import dev.millrace.streams.BulkStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileSystems;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/// The storage over any NIO file system.
record PathStorage(FileSystem fileSystem) implements Storage {
  @Override
  public List<FileInfo> list(String prefix, Predicate<String> wanted) throws IOException {
    String parent = prefix.substring(0, prefix.lastIndexOf('/') + 1);
    String start = prefix.substring(parent.length());
    Path root = fileSystem.getPath(parent.isEmpty() ? "." : parent);
    var found = new ArrayList<FileInfo>();
    if (!Files.isDirectory(root)) {
      return found;
    }
    Files.walkFileTree(
        root,
        EnumSet.of(FileVisitOption.FOLLOW_LINKS),
        Integer.MAX_VALUE,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
            return isWanted(folder) ? FileVisitResult.CONTINUE : FileVisitResult.SKIP_SUBTREE;
          }

          private boolean isWanted(Path folder) {
            return folder.equals(root)
                || (relative(folder).startsWith(start) && wanted.test(relative(folder)));
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            // A broken link is listed, so that reading it fails by name and no shard just vanishes.
            if ((attributes.isRegularFile() || attributes.isSymbolicLink())
                && relative(file).startsWith(start)) {
              found.add(info(parent + relative(file), attributes));
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException failure)
              throws IOException {
            if (failure instanceof FileSystemLoopException || !isWanted(file)) {
              return FileVisitResult.CONTINUE;
            }
            throw StorageException.of(file.toString(), "list", failure);
          }

          private String relative(Path file) {
            return root.relativize(file).toString().replace(fileSystem.getSeparator(), "/");
          }
        });
    return found;
  }

  @Override
  public Optional<FileInfo> stat(String path) throws IOException {
    BasicFileAttributes attributes;
    try {
      attributes = Files.readAttributes(fileSystem.getPath(path), BasicFileAttributes.class);
    } catch (AccessDeniedException e) {
      throw e;
    } catch (FileSystemException | InvalidPathException _) {
      return Optional.empty();
    }
    if (attributes.isOther()) {
      throw new IOException(
          "it is a pipe or a device, which can be read only once; save it to a file first");
    }
    return attributes.isDirectory() ? Optional.empty() : Optional.of(info(path, attributes));
  }

  private static FileInfo info(String path, BasicFileAttributes attributes) {
    return FileInfo.of(
        path,
        attributes.size(),
        attributes.size() + "@" + attributes.lastModifiedTime().to(TimeUnit.NANOSECONDS));
  }

  @Override
  public InputStream read(FileInfo file, long offset, long length) throws IOException {
    Objects.checkFromIndexSize(offset, length, file.size());
    return new Range(open(file, offset), length);
  }

  @Override
  public RandomReader openRandom(FileInfo file) throws IOException {
    if (!fileSystem.equals(FileSystems.getDefault())) {
      return Storage.super.openRandom(file);
    }
    var channel = (FileChannel) open(file, 0);
    return new RandomReader() {
      @Override
      public void read(long offset, byte[] into) throws IOException {
        for (int done = 0; done < into.length; ) {
          int count =
              channel.read(
                  ByteBuffer.wrap(into, done, Math.min(into.length - done, Range.LONGEST_READ)),
                  offset + done);
          if (count < 0) {
            throw new IOException("it became shorter while it was read");
          }
          done += count;
        }
      }

      @Override
      public void close() throws IOException {
        channel.close();
      }
    };
  }

  private SeekableByteChannel open(FileInfo file, long offset) throws IOException {
    SeekableByteChannel channel = Files.newByteChannel(fileSystem.getPath(file.path()));
    try {
      if (!stat(file.path()).equals(Optional.of(file))) {
        throw new IOException("it has changed since it was listed");
      }
      return channel.position(offset);
    } catch (IOException | RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  @Override
  public PendingFile create(String path) throws IOException {
    return new PendingPath(fileSystem.getPath(path).toAbsolutePath());
  }

  @Override
  public void delete(String path) throws IOException {
    Files.deleteIfExists(fileSystem.getPath(path));
  }

  private static final class Range extends BulkStream {
    /// The JDK stages each read in a direct buffer of its size, which the thread then keeps.
    private static final int LONGEST_READ = 1 << 20;

    private final SeekableByteChannel channel;
    private long left;

    Range(SeekableByteChannel channel, long length) {
      this.channel = channel;
      this.left = length;
    }

    @Override
    public int read(byte[] into, int from, int length) throws IOException {
      if (left == 0) {
        return length == 0 ? 0 : -1;
      }
      int count =
          channel.read(
              ByteBuffer.wrap(into, from, (int) Math.min(Math.min(length, LONGEST_READ), left)));
      if (count < 0) {
        throw new IOException("it became shorter while it was read");
      }
      left -= count;
      return count;
    }

    @Override
    public void close() throws IOException {
      channel.close();
    }
  }
}
