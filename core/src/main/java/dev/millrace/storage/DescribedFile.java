package dev.millrace.storage;

import dev.millrace.error.StorageException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// The storage of one file that a table's log has described. It looks the file up only when that is
/// read.
final class DescribedFile implements Storage {
  private final Storage storage;
  private final String whenGone;
  private volatile @Nullable FileInfo found;

  DescribedFile(Storage storage, String whenGone) {
    this.storage = storage;
    this.whenGone = whenGone;
  }

  private FileInfo stored(FileInfo described) throws IOException {
    FileInfo known = found;
    if (known == null || !known.path().equals(described.path()) || !storage.isRemote()) {
      known =
          storage
              .stat(described.path())
              .orElseThrow(() -> new StorageException(described.path(), whenGone, null));
      if (known.size() != described.size()) {
        throw new StorageException(
            described.path(),
            "it has " + known.size() + " bytes, but its table says " + described.size(),
            null);
      }
      found = known;
    }
    return known;
  }

  @Override
  public InputStream read(FileInfo file, long offset, long length) throws IOException {
    return storage.read(stored(file), offset, length);
  }

  @Override
  public RandomReader openRandom(FileInfo file) throws IOException {
    return storage.openRandom(stored(file));
  }

  @Override
  public List<FileInfo> list(String prefix, Predicate<String> wanted) throws IOException {
    return storage.list(prefix, wanted);
  }

  @Override
  public Optional<FileInfo> stat(String path) throws IOException {
    return storage.stat(path);
  }

  @Override
  public boolean isRemote() {
    return storage.isRemote();
  }

  @Override
  public PendingFile create(String path) throws IOException {
    return storage.create(path);
  }

  @Override
  public void delete(String path) throws IOException {
    storage.delete(path);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DescribedFile file && storage.equals(file.storage);
  }

  @Override
  public int hashCode() {
    return storage.hashCode();
  }
}
