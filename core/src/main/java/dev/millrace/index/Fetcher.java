package dev.millrace.index;

import dev.millrace.bytes.Cutter;
import dev.millrace.bytes.Records;
import dev.millrace.bytes.Window;
import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Pace;
import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RandomReader;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// Reads and verifies referenced records, for several threads.
final class Fetcher<T> implements AutoCloseable {
  /// Further files are opened for each read, to stay far below the limit on descriptors.
  private static final int MOST_OPEN = 256;

  private final Context context;
  private final String stage;
  private final Map<DataFile, RandomReader> open = new ConcurrentHashMap<>();

  Fetcher(Context context, String stage) {
    this.context = context;
    this.stage = stage;
  }

  /// Returns the end of the references from `first` that one request reads.
  @SuppressWarnings("ReferenceEquality") // A file has one source in a plan.
  static int endOfRun(Chunk<? extends Reference<?>> chunk, int first) {
    int end = first + 1;
    while (end < chunk.size()
        && chunk.source(end) == chunk.source(first)
        && chunk.offset(end) == chunk.offset(end - 1) + chunk.get(end - 1).length
        && bytes(chunk, first, end + 1) <= Pace.CHUNK_BYTES) {
      end++;
    }
    return end;
  }

  static long bytes(Chunk<? extends Reference<?>> chunk, int first, int end) {
    return chunk.offset(end - 1) + chunk.get(end - 1).length - chunk.offset(first);
  }

  Chunk<T> fetch(Chunk<Reference<T>> references) {
    var values = new Object[references.size()];
    Chunk<T> out = references.withValues(values);
    int i = 0;
    try {
      while (i < values.length) {
        context.run().checkOpen();
        FileIndex<T> index = references.get(i).index;
        try {
          int end = endOfRun(references, i);
          long start = references.offset(i);
          long length = bytes(references, i, end);
          byte[] bytes =
              length > index.cutter().limit().bytes() + Pace.CHUNK_BYTES
                  ? null
                  : read(index.file(), start, (int) length);
          for (; i < end; i++) {
            values[i] = cut(references, i, bytes, (int) (references.offset(i) - start));
          }
        } catch (IOException e) {
          throw StorageException.of(index.file().path(), "read", e);
        }
      }
    } catch (RuntimeException e) {
      return out.failAt(i, e);
    }
    return out;
  }

  private byte[] read(DataFile file, long offset, int length) throws IOException {
    var bytes = new byte[length];
    RandomReader kept = open.get(file);
    if (kept == null && open.size() < MOST_OPEN) {
      kept = open.computeIfAbsent(file, DataFile::openRandom);
    }
    if (kept != null) {
      kept.read(offset, bytes);
    } else {
      try (RandomReader reader = file.openRandom()) {
        reader.read(offset, bytes);
      }
    }
    return bytes;
  }

  /// Returns the record or its fault. Anything but one sound record is read again from the file, so
  /// that it is reported as streaming would report it.
  private Object cut(Chunk<Reference<T>> references, int i, byte @Nullable [] bytes, int at)
      throws IOException {
    Reference<T> reference = references.get(i);
    Cutter<T> cutter = reference.index.cutter();
    var found = new Found<T>(2);
    if (bytes != null) {
      var window = new Window(bytes);
      window.position = at;
      window.limit = at + (int) reference.length;
      found.take(cutter.over(window, references.record(i)));
      if (found.count == 1 && found.value != null) {
        return found.value;
      }
    }
    var first = new Found<T>(1);
    try (Records<T> records =
        cutter.over(cutter.open(references.offset(i)), references.record(i))) {
      first.take(records);
    }
    if (first.problem != null) {
      return context.fault(new DataException(first.problem, references.origin(i), stage, null));
    }
    if (bytes == null && first.value != null) {
      return first.value;
    }
    throw reference.index.wrongAt(references.offset(i));
  }

  /// Takes up to `most` records, and keeps the first.
  private static final class Found<T> implements Records.Sink<T> {
    private final int most;
    int count;
    @Nullable T value;
    @Nullable String problem;

    Found(int most) {
      this.most = most;
    }

    void take(Records<T> records) throws IOException {
      boolean more = true;
      while (more && !isFull()) {
        more = records.read(this);
      }
    }

    @Override
    public void add(T record, long number, long offset) {
      value = count++ == 0 ? record : value;
    }

    @Override
    public void fail(String why, long number, long offset) {
      problem = count++ == 0 ? why : problem;
    }

    @Override
    public boolean isFull() {
      return count >= most;
    }

    @Override
    public boolean hasAny() {
      return false;
    }
  }

  @Override
  public void close() {
    open.forEach((file, reader) -> {
      try {
        reader.close();
      } catch (IOException e) {
        System.getLogger("dev.millrace")
            .log(System.Logger.Level.WARNING, file + " failed to close", e);
      }
    });
  }
}
