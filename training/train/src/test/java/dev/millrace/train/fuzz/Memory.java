package dev.millrace.train.fuzz;

import dev.millrace.storage.DataFile;
import dev.millrace.storage.FileInfo;
import dev.millrace.storage.PendingFile;
import dev.millrace.storage.Storage;
import dev.millrace.storage.StorageProvider;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/// Files in memory, as `memory://`.
public final class Memory implements Storage, StorageProvider {
  static final Map<String, byte[]> FILES = new ConcurrentSkipListMap<>();

  /// How many more writes and deletions succeed.
  public static final AtomicInteger CHANGES_LEFT = new AtomicInteger(Integer.MAX_VALUE);

  private static void change() throws IOException {
    if (CHANGES_LEFT.getAndDecrement() <= 0) {
      throw new IOException("the connection is cut");
    }
  }

  static DataFile file(String name, byte[] bytes) {
    FILES.put("memory://" + name, bytes);
    return DataFile.of(new Memory(), "memory://" + name);
  }

  @Override
  public String scheme() {
    return "memory";
  }

  @Override
  public Storage storage() {
    return this;
  }

  @Override
  public List<FileInfo> list(String prefix, Predicate<String> wanted) {
    return FILES.keySet().stream()
        .filter(path -> path.startsWith(prefix))
        .flatMap(path -> stat(path).stream())
        .toList();
  }

  @Override
  public Optional<FileInfo> stat(String path) {
    return Optional.ofNullable(FILES.get(path)).map(bytes -> FileInfo.of(path, bytes.length, "1"));
  }

  @Override
  public InputStream read(FileInfo file, long offset, long length) {
    Objects.checkFromIndexSize(offset, length, file.size());
    return new ByteArrayInputStream(FILES.get(file.path()), (int) offset, (int) length);
  }

  @Override
  public PendingFile create(String path) {
    return new PendingFile() {
      private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

      @Override
      public void write(byte[] more, int from, int length) {
        bytes.write(more, from, length);
      }

      @Override
      public void commit() throws IOException {
        change();
        FILES.put(path, bytes.toByteArray());
      }
    };
  }

  @Override
  public void delete(String path) throws IOException {
    change();
    FILES.remove(path);
  }
}
