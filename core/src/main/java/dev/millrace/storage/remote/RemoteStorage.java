package dev.millrace.storage.remote;

import dev.millrace.storage.FileInfo;
import dev.millrace.storage.PendingFile;
import dev.millrace.storage.RandomReader;
import dev.millrace.storage.RemoteOptions;
import dev.millrace.storage.Storage;
import dev.millrace.storage.streams.BulkStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// The storage over an object store.
public final class RemoteStorage implements Storage {
  private final ObjectStore store;
  private final Retries retries;
  private final Hedging hedging;
  private final @Nullable BlockCache cache;

  public RemoteStorage(ObjectStore store, RemoteOptions options) {
    this.store = store;
    this.retries = new Retries(options.attempts());
    this.hedging = new Hedging(store, retries);
    this.cache =
        options
            .cacheFolder()
            .map(folder -> new BlockCache(folder, options.cacheBytes()))
            .orElse(null);
  }

  @Override
  public List<FileInfo> list(String prefix, Predicate<String> wanted) throws IOException {
    return new ObjectListing(store, retries, Location.of(prefix), wanted).all();
  }

  @Override
  public Optional<FileInfo> stat(String path) throws IOException {
    Location object = Location.of(path);
    try {
      return object.key().isEmpty() || path.endsWith("/")
          ? Optional.empty()
          : retries.get(() -> store.stat(object));
    } catch (Refusal e) {
      if (e.kind == Refusal.Kind.FORBIDDEN && isNoObject(path)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /// Asks a listing whether a name is a folder's, or nothing's. A policy for `team/data/*` forbids
  /// asking for `team/data` itself, and S3 also answers 403 for a missing object unless the whole
  /// bucket may be listed.
  private boolean isNoObject(String path) throws IOException {
    return firstPage(path)
            .map(page -> page.objects().stream().noneMatch(file -> file.path().equals(path)))
            .orElse(false)
        || firstPage(path + "/").filter(page -> !isEmpty(page)).isPresent();
  }

  private static boolean isEmpty(ObjectStore.Page page) {
    return page.objects().isEmpty() && page.folders().isEmpty();
  }

  private Optional<ObjectStore.Page> firstPage(String prefix) throws IOException {
    try {
      ObjectStore.Page page = retries.get(() -> store.list(Location.of(prefix), true, null));
      // A page may be empty, and still have one after it.
      while (isEmpty(page) && page.next() != null) {
        String token = page.next();
        page = retries.get(() -> store.list(Location.of(prefix), true, token));
      }
      return Optional.of(page);
    } catch (Refusal _) {
      return Optional.empty();
    }
  }

  private byte[] range(FileInfo file, long offset, int length) throws IOException {
    ReadAhead.Ranges download = (from, count) -> hedging.download(file, from, count);
    return cache == null
        ? download.read(offset, length)
        : cache.read(file, offset, length, download);
  }

  @Override
  public InputStream read(FileInfo file, long offset, long length) {
    Objects.checkFromIndexSize(offset, length, file.size());
    return file.gzipEncoded()
        ? whole(file, offset, offset + length)
        : new ReadAhead((from, count) -> range(file, from, count), offset, offset + length);
  }

  /// Reads an object that has no ranges in one request, block by block if there is a cache.
  private InputStream whole(FileInfo file, long offset, long end) {
    BlockCache blocks = cache;
    if (blocks == null) {
      return new Download(store, retries, file, offset, end);
    }
    return new BulkStream() {
      private final Download download = new Download(store, retries, file, 0, file.size());
      private long downloaded;
      private long position = offset;
      private ByteBuffer block = ByteBuffer.allocate(0);

      @Override
      public int read(byte[] into, int from, int length) throws IOException {
        if (!block.hasRemaining()) {
          if (position == end) {
            return -1;
          }
          block =
              ByteBuffer.wrap(
                  blocks.read(
                      file,
                      position,
                      (int) Math.min(end - position, ReadAhead.BLOCK - position % ReadAhead.BLOCK),
                      this::next));
          position += block.remaining();
        }
        int count = Math.min(length, block.remaining());
        block.get(into, from, count);
        return count;
      }

      private byte[] next(long start, int length) throws IOException {
        download.skipNBytes(start - downloaded);
        downloaded = start + length;
        return download.readNBytes(length);
      }

      @Override
      public void close() {
        download.close();
      }
    };
  }

  @Override
  public RandomReader openRandom(FileInfo file) {
    return (offset, into) ->
        System.arraycopy(range(file, offset, into.length), 0, into, 0, into.length);
  }

  @Override
  public boolean isRemote() {
    return true;
  }

  @Override
  public PendingFile create(String path) throws IOException {
    Location object = Location.of(path);
    if (object.key().isEmpty() || path.endsWith("/")) {
      throw new IOException("it is a folder");
    }
    return new PendingObject(store, retries, object);
  }

  @Override
  public void delete(String path) throws IOException {
    retries.run(() -> store.delete(Location.of(path)));
  }

  @Override
  public Optional<Revision> revisionOf(String path, @Nullable String wanted) throws IOException {
    return retries.get(() -> store.revisionOf(Location.of(path), wanted));
  }
}
