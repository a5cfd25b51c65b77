package dev.millrace.format.tokens;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.Block;
import dev.millrace.format.NumberedTable;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.RandomReader;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/// Files of little-endian integers, whose rows are ranges of them. The one column is the list
/// `tokens`.
abstract class TokenTable implements NumberedTable {
  private static final String COLUMN = "tokens";

  /// The most tokens that are read at once, and so in one row.
  private static final int MOST_TOKENS = 1 << 27;

  /// Where the rows of one file lie.
  interface Ranges {
    Kind kind();

    long rows();

    /// Returns the offset of a row's first byte, or for the row after the last, the end.
    long start(long row);
  }

  final List<DataFile> files;
  private final Map<DataFile, Ranges> ranges = new ConcurrentHashMap<>();
  private @Nullable Schema schema;

  TokenTable(List<DataFile> files) {
    this.files = files;
  }

  abstract Ranges open(DataFile file);

  private Ranges rangesOf(DataFile file) {
    return ranges.computeIfAbsent(file, this::open);
  }

  @Override
  public synchronized Schema schema() {
    if (schema == null) {
      ColumnType widest =
          files.stream()
              .map(file -> ColumnType.of(rangesOf(file).kind()))
              .reduce((one, other) -> one.widenedTo(other).orElseThrow())
              .orElseThrow();
      schema = new Schema(List.of(Field.of(COLUMN, widest.inList())));
    }
    return schema;
  }

  @Override
  public List<DataFile> files() {
    return files;
  }

  @Override
  public List<Block> blocks(Schema columns) {
    return files.stream()
        .map(file -> Block.of(file, 0, 0, rangesOf(file).rows(), file.stat().size()))
        .toList();
  }

  @Override
  public Optional<int[]> lengths(Block block, String column, long[] rows) {
    Ranges own = rangesOf(block.file());
    return Optional.of(LongStream.of(rows).mapToInt(row -> lengthOf(block, own, row)).toArray());
  }

  private static int lengthOf(Block block, Ranges ranges, long row) {
    long length = (ranges.start(row + 1) - ranges.start(row)) / ranges.kind().width();
    if (length < 0 || length > MOST_TOKENS) {
      throw new DataException(
          "its index gives it " + length + " tokens, and a document has from 0 to " + MOST_TOKENS,
          Origin.ofRow(block.file().path(), row),
          null,
          null);
    }
    return (int) length;
  }

  @Override
  public RecordBatch take(Block block, Schema columns, long[] rows) {
    if (columns.fields().isEmpty()) {
      return new RecordBatch(columns, rows.length, List.of());
    }
    Ranges own = rangesOf(block.file());
    int width = own.kind().width();
    var offsets = new int[rows.length + 1];
    var starts = new long[rows.length];
    var sizes = new int[rows.length];
    for (int i = 0; i < rows.length; i++) {
      int length = lengthOf(block, own, rows[i]);
      offsets[i + 1] = offsets[i] + length;
      if (offsets[i + 1] > MOST_TOKENS) {
        throw new DataException("these documents have over " + MOST_TOKENS + " tokens together");
      }
      starts[i] = own.start(rows[i]);
      sizes[i] = length * width;
    }
    var bytes = new byte[offsets[rows.length] * width];
    try (RandomReader reader = block.file().openRandom()) {
      reader.gather(starts, sizes, bytes);
    } catch (IOException e) {
      throw StorageException.of(block.file().path(), "read", e);
    }
    ColumnType type = ColumnType.of(own.kind());
    Column items = Column.ofLittleEndian(type, offsets[rows.length], bytes, 0);
    return new RecordBatch(
        schema(),
        rows.length,
        List.of(
            Column.lists(type.inList(), rows.length, items, offsets)
                .cast(schema().fields().getFirst())));
  }
}
