package dev.millrace.parquet.table;

import dev.millrace.engine.threads.CpuPool;
import dev.millrace.parquet.footer.ChunkPlace;
import dev.millrace.parquet.footer.Footer;
import dev.millrace.parquet.footer.Leaf;
import dev.millrace.parquet.page.ChunkAccess;
import dev.millrace.parquet.page.ColumnReader;
import dev.millrace.parquet.page.PageDirectory;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RandomReader;
import java.io.Closeable;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// The wanted columns of one row group, open for reading. Any thread may use it.
final class GroupFile implements Closeable {
  /// Chunks of up to this size are read whole, and together with their neighbours.
  private static final int SMALL_CHUNK = 256 << 10;

  private static final int LARGEST_EXTENT = 2 << 20;

  /// Some writers repeat a chunk's metadata between it and the next.
  private static final int LARGEST_GAP = 256;

  /// A request to a bucket costs about as much as this many bytes.
  private static final int LEAST_REMOTE_READ = 512 << 10;

  /// A column that is larger than this, and is a core's share of the row group, has its pages
  /// decompressed in parallel.
  private static final int LARGE_CHUNK = 2 << 20;

  /// How each feature's column is stored, or null if the file lacks it.
  final @Nullable Leaf[] leaves;

  private final DataFile file;
  private final RandomReader reader;
  private final Footers.Known known;
  private final Footer.Group group;
  private final Map<Integer, Extent> extents = new HashMap<>();
  private final long storedBytes;

  GroupFile(Projection projection, Projection.Group place) {
    file = projection.files().get(place.file());
    known = projection.footers().of(file);
    group = known.footer().groups().get(place.index());
    leaves =
        projection.names().stream().map(known.footer().schema().leaves()::get).toArray(Leaf[]::new);
    int[] wanted =
        Arrays.stream(leaves)
            .filter(Objects::nonNull)
            .mapToInt(Leaf::index)
            .distinct()
            .sorted()
            .toArray();
    storedBytes =
        Arrays.stream(wanted).mapToLong(leaf -> group.chunks().get(leaf).storedBytes()).sum();
    joinSmallChunks(wanted);
    reader = file.openRandom();
  }

  private void joinSmallChunks(int[] wanted) {
    Extent last = null;
    for (int leaf : wanted) {
      ChunkPlace chunk = group.chunks().get(leaf);
      if (chunk.storedBytes() <= SMALL_CHUNK) {
        if (last == null
            || chunk.start() < last.end
            || chunk.start() - last.end > LARGEST_GAP
            || chunk.end() - last.start > LARGEST_EXTENT) {
          last = new Extent(chunk.start());
        }
        last.end = chunk.end();
        extents.put(leaf, last);
      }
    }
  }

  /// Returns a new reader of one column.
  ///
  /// @param readsOn whether the reader will go on for many pages
  ColumnReader open(Leaf leaf, CpuPool pool, boolean readsOn) {
    ChunkPlace chunk = group.chunks().get(leaf.index());
    Extent extent = extents.get(leaf.index());
    long cores =
        readsOn && chunk.plainBytes() > LARGE_CHUNK
            ? Math.round((double) pool.threads() * chunk.storedBytes() / Math.max(1, storedBytes))
            : 0;
    PageDirectory directory =
        chunk.plainBytes() <= SMALL_CHUNK
            ? new PageDirectory()
            : known.directories().computeIfAbsent(chunk.start(), _ -> new PageDirectory());
    return ColumnReader.of(
        new ChunkAccess(
            leaf,
            chunk,
            group.rows(),
            directory,
            reader,
            file.stat().size(),
            extent,
            file.isRemote() && readsOn ? LEAST_REMOTE_READ : 0,
            cores > 1 ? (int) cores : 0,
            pool));
  }

  /// Neighbouring chunks, which the first reader that needs one reads for all. They are kept only
  /// while some reader holds them.
  private final class Extent implements ChunkAccess.Extents {
    final long start;
    long end;
    private WeakReference<byte[]> kept = new WeakReference<>(null);

    Extent(long start) {
      this.start = start;
    }

    @Override
    public synchronized ChunkAccess.Extent get() throws IOException {
      byte[] bytes = kept.get();
      if (bytes == null) {
        bytes = new byte[(int) (end - start)];
        reader.read(start, bytes);
        kept = new WeakReference<>(bytes);
      }
      return new ChunkAccess.Extent(start, bytes);
    }
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
