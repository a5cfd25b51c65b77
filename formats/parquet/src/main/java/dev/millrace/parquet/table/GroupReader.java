package dev.millrace.parquet.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.parquet.footer.ChunkPlace;
import dev.millrace.parquet.footer.Footer;
import dev.millrace.parquet.footer.Leaf;
import dev.millrace.parquet.footer.Node;
import dev.millrace.parquet.page.Assembly;
import dev.millrace.parquet.page.ChunkAccess;
import dev.millrace.parquet.page.ColumnReader;
import dev.millrace.parquet.page.DamagedRows;
import dev.millrace.parquet.page.LeafRows;
import dev.millrace.parquet.page.PageDirectory;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RandomReader;
import dev.millrace.tensor.CodedColumn;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnView;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.columns.TextValues;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Reads the wanted columns of one row group.
final class GroupReader implements BlockReader {
  /// Chunks of up to this size are read whole, and together with their neighbours.
  private static final int SMALL_CHUNK = 256 << 10;

  private static final int LARGEST_EXTENT = 2 << 20;

  /// Some writers repeat a chunk's metadata between it and the next.
  private static final int LARGEST_GAP = 256;

  /// A request to a bucket costs about as much as this many bytes.
  private static final int LEAST_REMOTE_READ = 512 << 10;

  /// A column that is larger than this has its pages decompressed in parallel, while cores are
  /// idle.
  private static final int LARGE_CHUNK = 2 << 20;

  private static final int CORES = Runtime.getRuntime().availableProcessors();

  private final DataFile file;
  private final Footers.Known known;
  private final Footer.Group group;
  private final Schema schema;
  private final AtomicInteger openReaders;

  /// How each column is stored, or null if the file lacks it.
  private final @Nullable Node[] nodes;

  private final List<Leaf> leaves;
  private final Map<Integer, Extent> extents = new HashMap<>();
  private final Map<Integer, ColumnReader> readers = new HashMap<>();
  private @Nullable RandomReader bytes;
  private long row;

  /// Opens the rows from `firstRow`, which it gives in the types of `schema`.
  GroupReader(
      Block block, Footers.Known known, Schema schema, long firstRow, AtomicInteger openReaders) {
    this.file = block.file();
    this.known = known;
    this.group = known.footer().groups().get(block.index());
    this.schema = schema;
    this.row = firstRow;
    this.openReaders = openReaders;
    this.nodes =
        schema.fields().stream()
            .map(field -> known.footer().find(field.name()).orElse(null))
            .toArray(Node[]::new);
    this.leaves =
        Stream.of(nodes)
            .filter(Objects::nonNull)
            .flatMap(Node::leaves)
            .distinct()
            .sorted(Comparator.comparingInt(Leaf::index))
            .toList();
    joinSmallChunks();
  }

  private void joinSmallChunks() {
    Extent last = null;
    for (Leaf leaf : leaves) {
      ChunkPlace chunk = group.chunks().get(leaf.index());
      if (chunk.storedBytes() <= SMALL_CHUNK) {
        if (last == null
            || chunk.start() < last.end
            || chunk.start() - last.end > LARGEST_GAP
            || chunk.end() - last.start > LARGEST_EXTENT) {
          last = new Extent(chunk.start());
        }
        last.end = chunk.end();
        extents.put(leaf.index(), last);
      }
    }
  }

  @Override
  public @Nullable RecordBatch next(int most) throws BadRows {
    return next(most, false);
  }

  @Override
  public @Nullable RecordBatch nextCoded(int most) throws BadRows {
    return next(most, true);
  }

  private @Nullable RecordBatch next(int most, boolean coded) throws BadRows {
    for (int count = Math.clamp(group.rows() - row, 0, most); count > 0; ) {
      try {
        RecordBatch batch = read(count, coded);
        row += count;
        return batch;
      } catch (DamagedRows e) {
        if (e.from <= row || e.from >= row + count) {
          throw pass(
              Math.clamp(e.to, row + 1, group.rows()) - row,
              new DataException(String.valueOf(e.getMessage()), null, null, e));
        }
        count = (int) (e.from - row);
      } catch (StorageException e) {
        throw e;
      } catch (
          DataException
              e) { // Some value does not fit its type, or the rows are too large together.
        if (count == 1) {
          throw pass(1, e);
        }
        count /= 2;
      } catch (IOException e) {
        throw StorageException.of(file.path(), "read", e);
      }
    }
    return null;
  }

  private BadRows pass(long count, DataException failure) {
    row += count;
    return new BadRows(count, failure);
  }

  private RecordBatch read(int count, boolean coded) throws IOException, DamagedRows {
    var read = new HashMap<Integer, LeafRows>();
    for (Leaf leaf : leaves) {
      ColumnReader kept = readers.remove(leaf.index()); // A reader that fails is not used again.
      ColumnReader reader = kept != null ? kept : open(leaf);
      read.put(leaf.index(), reader.read(row, count));
      readers.put(leaf.index(), reader);
    }
    var assembly = new Assembly(leaf -> requireNonNull(read.get(leaf.index())));
    var columns = new ColumnView[nodes.length];
    for (int c = 0; c < columns.length; c++) {
      Field field = schema.fields().get(c);
      try {
        Node node = nodes[c];
        Optional<CodedColumn> codes =
            coded && node != null && node.type().equals(field.type())
                ? assembly.coded(node)
                : Optional.empty();
        columns[c] =
            codes.isPresent()
                ? codes.get()
                : node != null ? assembly.of(node).cast(field) : ofFolders(field, count);
      } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
        throw new DataException(
            "in the column '"
                + field.name()
                + "', a page is damaged: its levels and its values disagree",
            null,
            null,
            e);
      }
    }
    return new RecordBatch(schema, count, Arrays.asList(columns));
  }

  private Column ofFolders(Field field, int count) throws DamagedRows {
    byte[] text = file.partitions().getOrDefault(field.name(), "").getBytes(UTF_8);
    if (text.length == 0) {
      return Column.nulls(field.type(), count);
    }
    var one = new ColumnBuilder(field.type(), 1);
    try {
      TextValues.set(one, 0, text, field.name());
    } catch (DataException e) {
      throw new DamagedRows("in the folder's name, " + e.problem(), row, group.rows(), e);
    }
    return RecordBatch.gather(
            List.of(new RecordBatch(new Schema(List.of(field)), 1, List.of(one.build(1)))),
            new int[count],
            new int[count])
        .column(0);
  }

  private RandomReader bytes() {
    if (bytes == null) {
      bytes = file.openRandom();
      openReaders.incrementAndGet();
    }
    return bytes;
  }

  private ColumnReader open(Leaf leaf) {
    ChunkPlace chunk = group.chunks().get(leaf.index());
    boolean dominates =
        chunk.plainBytes() > LARGE_CHUNK
            && 2 * chunk.storedBytes()
                > leaves.stream()
                    .mapToLong(each -> group.chunks().get(each.index()).storedBytes())
                    .sum();
    PageDirectory directory =
        chunk.plainBytes() <= SMALL_CHUNK
            ? new PageDirectory()
            : known.directories().computeIfAbsent(chunk.start(), _ -> new PageDirectory());
    long began = row;
    // A reader that has only begun may be wanted for a few rows.
    IntSupplier pagesAhead =
        () ->
            dominates
                    && CORES > 1
                    && openReaders.get() <= CORES
                    && (row - began) * chunk.plainBytes() > LARGE_CHUNK * group.rows()
                ? CORES
                : 0;
    return ColumnReader.of(
        new ChunkAccess(
            leaf,
            chunk,
            group.rows(),
            directory,
            bytes(),
            file.stat().size(),
            extents.get(leaf.index()),
            file.isRemote() ? LEAST_REMOTE_READ : 0,
            pagesAhead));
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
    public ChunkAccess.Extent get() throws IOException {
      byte[] all = kept.get();
      if (all == null) {
        all = new byte[(int) (end - start)];
        bytes().read(start, all);
        kept = new WeakReference<>(all);
      }
      return new ChunkAccess.Extent(start, all);
    }
  }

  @Override
  public void close() {
    readers.clear();
    try (RandomReader open = bytes) {
      bytes = null;
      openReaders.addAndGet(open == null ? 0 : -1);
    } catch (IOException e) {
      throw StorageException.of(file.path(), "close", e);
    }
  }
}
