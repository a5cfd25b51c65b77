package dev.millrace;

import dev.millrace.storage.DataFile;
import dev.millrace.storage.FileInfo;
import dev.millrace.storage.PendingFile;
import dev.millrace.storage.Storage;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystems;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/// The local disk, with counts of how it is read.
final class CountingStorage implements Storage {
  final AtomicInteger opens = new AtomicInteger();
  final AtomicInteger mostOpen = new AtomicInteger();
  final AtomicLong longestStream = new AtomicLong();
  private final AtomicInteger open = new AtomicInteger();
  private final Storage disk = Storage.of(FileSystems.getDefault());
  private final boolean remote;

  CountingStorage(boolean remote) {
    this.remote = remote;
  }

  List<DataFile> files(String folder) {
    return DataFile.of(this, folder).list();
  }

  @Override
  public boolean isRemote() {
    return remote;
  }

  @Override
  public List<FileInfo> list(String prefix, Predicate<String> wanted) throws IOException {
    return disk.list(prefix, wanted);
  }

  @Override
  public Optional<FileInfo> stat(String path) throws IOException {
    return disk.stat(path);
  }

  @Override
  public InputStream read(FileInfo file, long offset, long length) throws IOException {
    opens.incrementAndGet();
    mostOpen.accumulateAndGet(open.incrementAndGet(), Math::max);
    longestStream.accumulateAndGet(length, Math::max);
    return new FilterInputStream(disk.read(file, offset, length)) {
      @Override
      public void close() throws IOException {
        open.decrementAndGet();
        super.close();
      }
    };
  }

  @Override
  public PendingFile create(String path) throws IOException {
    return disk.create(path);
  }

  @Override
  public void delete(String path) throws IOException {
    disk.delete(path);
  }
}
