package dev.millrace.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.bytes.Content;
import dev.millrace.engine.chunk.Source;
import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.paths.PathNames;
import dev.millrace.records.RecordSplitter;
import dev.millrace.records.Records;
import dev.millrace.remote.Refusal;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.PendingFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/// Finds one file's index in the cache folder, or builds it there.
record Indexer<T>(DataFile file, Source.Unit unit, RecordSplitter<T> splitter) {
  /// An index smaller than this is copied into memory and not mapped, since a process may have only
  /// about 65,000 mappings.
  private static final long SMALLEST_MAPPED = 1 << 20;

  private static final System.Logger LOG = System.getLogger("dev.millrace");

  private static UUID hash(Object... parts) {
    return UUID.nameUUIDFromBytes(Arrays.toString(parts).getBytes(UTF_8));
  }

  private UUID stamp() {
    return hash(file.stat().size(), file.stat().version(), splitter.identity());
  }

  /// The name leaves the version out, so that a changed file's index replaces the old one.
  private DataFile stored() {
    String path = PathNames.absolute(file.path());
    return IndexFolder.current().resolve(hash(path, splitter.identity()) + ".millrace-index");
  }

  private Optional<DataFile> dali() {
    return unit == Source.Unit.RECORD ? DaliIndex.beside(file) : Optional.empty();
  }

  /// Returns whether the index can be had without reading the file.
  boolean isAtHand() throws IOException {
    return load(stored()) != null || dali().isPresent();
  }

  void refuseCompressed() throws IOException {
    if (Content.isCompressed(file)) {
      throw RecordSplitter.refusal(file, "the file is compressed");
    }
  }

  FileIndex<T> index() throws IOException {
    DataFile stored = stored();
    Offsets offsets = load(stored);
    if (offsets == null) {
      refuseCompressed();
      offsets = build(stored);
    }
    return new FileIndex<>(file, new Source(file, unit), splitter, offsets);
  }

  /// Builds the index in a temporary file, so that it serves even if it cannot be kept, or another
  /// process replaces it at once.
  private Offsets build(DataFile target) throws IOException {
    Path temporary = Files.createTempFile("millrace", ".index");
    try {
      if (!copyDali(temporary)) {
        try (OutputStream out = Files.newOutputStream(temporary)) {
          scan(new Offsets.Writer(out, file, stamp(), unit == Source.Unit.LINE));
        }
      }
      keep(temporary, target);
      return requireNonNull(load(DataFile.of(temporary)));
    } finally {
      Files.deleteIfExists(temporary);
    }
  }

  private static void keep(Path built, DataFile target) {
    try (PendingFile out = target.create()) {
      Files.copy(built, out);
      out.commit();
    } catch (IOException | StorageException e) {
      LOG.log(
          System.Logger.Level.WARNING,
          "indexes are not kept in "
              + IndexFolder.current()
              + ": "
              + (e instanceof StorageException known ? known.problem() : e.getMessage())
              + ". Set MILLRACE_INDEX_DIR");
    }
  }

  private @Nullable Offsets load(DataFile stored) throws IOException {
    if (!stored.isFile()) {
      return null;
    }
    DataFile pinned = stored.list().getFirst();
    long size = pinned.stat().size();
    MemorySegment bytes;
    if (size >= SMALLEST_MAPPED && !stored.path().contains("://")) {
      try (FileChannel channel = FileChannel.open(PathNames.local(stored.path()))) {
        bytes = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), Arena.ofAuto());
      }
    } else {
      bytes = Arena.ofAuto().allocate(size);
      // Another process may replace it meanwhile, with the same bytes.
      try (InputStream in = stored.open(0)) {
        for (long at = 0; at < size; at += SMALLEST_MAPPED) {
          byte[] part = in.readNBytes((int) Math.min(SMALLEST_MAPPED, size - at));
          MemorySegment.copy(part, 0, bytes, ValueLayout.JAVA_BYTE, at, part.length);
        }
      } catch (StorageException | Refusal _) {
        return null;
      }
    }
    return Offsets.open(bytes, stamp(), splitter.limit().bytes());
  }

  private boolean copyDali(Path target) throws IOException {
    DataFile dali = dali().orElse(null);
    if (dali == null) {
      return false;
    }
    try (OutputStream out = Files.newOutputStream(target)) {
      DaliIndex.copy(dali, file, new Offsets.Writer(out, file, stamp(), false));
      return true;
    } catch (DataException e) {
      LOG.log(System.Logger.Level.WARNING, e.getMessage() + ". The records are read to index them");
      return false;
    }
  }

  /// A damaged record gets an entry like any other, and fails or is skipped when its turn comes.
  private void scan(Offsets.Writer writer) throws IOException {
    var sink =
        new Records.Sink<T>() {
          boolean damaged;

          @Override
          public void add(T value, long record, long offset) {
            note(record, offset);
          }

          @Override
          public void fail(String problem, long record, long offset) {
            damaged = true;
            note(record, offset);
          }

          private void note(long record, long offset) {
            try {
              writer.add(record, offset);
            } catch (IOException e) {
              throw StorageException.of(file.path(), "write its index", e);
            }
          }

          @Override
          public boolean isFull() {
            return false;
          }

          @Override
          public boolean hasAny() {
            return false;
          }
        };
    try (Records<T> records = splitter.over(splitter.open(0), 0)) {
      boolean more = true;
      while (more) {
        more = records.read(sink);
      }
    }
    writer.finish(sink.damaged ? splitter.limit().bytes() : 0);
  }
}
