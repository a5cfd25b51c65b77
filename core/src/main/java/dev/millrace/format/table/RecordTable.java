package dev.millrace.format.table;

import dev.millrace.Dataset;
import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.FileSet;
import dev.millrace.format.Table;
import dev.millrace.format.files.FilesPlan;
import dev.millrace.format.index.ReferencesPlan;
import dev.millrace.format.records.RecordParser;
import dev.millrace.operator.Step;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/// A table whose files are cut into records, each of which is parsed by itself.
///
/// A block is a file. Uncompressed files can be indexed, and so shuffled globally.
///
/// @param <R> a record that has not been parsed
public abstract class RecordTable<R> implements Table {
  /// How some columns are read.
  ///
  /// @param parserId identifies the parser in checkpoints, so it must never change
  public record Scan<R>(FilesPlan<R> records, String parserId, RecordParser<R> parser) {}

  /// A request to a bucket costs about as much as this many bytes.
  private static final long REQUEST_BYTES = 512 << 10;

  private static final long PAGE_BYTES = 64 << 10;

  /// A table of JSON [finds][#find] this column too. Asked for alone, it is each record's own text,
  /// which has not been checked.
  public static final Field AS_JSON = Field.of("__json__", ColumnType.of(ColumnType.Kind.BINARY));

  protected final FileSet fileSet;
  private final Map<List<Object>, Scan<R>> scans = new ConcurrentHashMap<>();
  private final Map<DataFile, ReferencesPlan<R>> indexes = new ConcurrentHashMap<>();
  private final AtomicInteger openReaders = new AtomicInteger();

  protected RecordTable(FileSet fileSet) {
    this.fileSet = fileSet;
  }

  /// Returns the way to read `columns` from all the files. With no columns, the records are only
  /// counted.
  protected abstract Scan<R> newScan(Schema columns);

  public final Scan<R> scan(Schema columns) {
    List<Object> key = List.of(columns, columns.isComplete());
    Scan<R> known = scans.get(key); // Making one may ask for another.
    if (known == null) {
      known = newScan(columns);
      scans.put(key, known);
    }
    return known;
  }

  /// Returns the records, with no column parsed.
  public final FilesPlan<R> records() {
    return scan(new Schema(List.of())).records();
  }

  /// If each record names its own features, returns the function that gives them all. The schema is
  /// then only that of a sample.
  public Optional<Function<R, Row>> ownFeatures() {
    return Optional.empty();
  }

  /// Returns the function that gives a record's values as they are written, as maps, lists and
  /// rows, if columns would lose something of that.
  public Optional<Function<R, ?>> asWritten() {
    return Optional.empty();
  }

  /// Returns whether types are inferred from text, so that one stray word makes a column of numbers
  /// text.
  public boolean infersTypes() {
    return false;
  }

  @Override
  public final boolean countsLines() {
    return records().countsLines();
  }

  @Override
  public final List<Block> blocks(Schema columns) {
    var _ = scan(columns);
    // The first file stands for all, so that no rank has to open each. A reader checks its own.
    boolean plain = canIndex(fileSet.files().getFirst());
    return fileSet.files().stream()
        .map(file -> {
          long size = file.stat().size();
          return !plain
              ? Block.ofStream(file)
              : new Block(
                  file,
                  0,
                  0,
                  Block.UNKNOWN,
                  size,
                  new Block.Costs(
                      size,
                      size,
                      file.isRemote() ? REQUEST_BYTES : PAGE_BYTES,
                      2 * REQUEST_BYTES,
                      false));
        })
        .toList();
  }

  private boolean canIndex(DataFile file) {
    try {
      var _ = indexOf(file);
      return true;
    } catch (StorageException e) {
      throw e;
    } catch (DataException _) {
      return false;
    }
  }

  private ReferencesPlan<R> indexOf(DataFile file) {
    ReferencesPlan<R> known = indexes.get(file);
    if (known == null) {
      known = records().references(List.of(file));
      indexes.putIfAbsent(file, known);
    }
    return known;
  }

  @Override
  public final BlockReader read(Block block, Schema columns, long firstRow) {
    boolean counts = columns.fields().isEmpty();
    if ((firstRow == 0 && !counts) || !block.costs().canSeek() || !canIndex(block.file())) {
      return new RecordReader<>(
          scan(columns), block.file(), new ReferencesPlan.Start(0, 0), firstRow, openReaders);
    }
    ReferencesPlan<R> index = indexOf(block.file());
    return counts
        ? new IndexReader(index, firstRow)
        : index
            .startOf(firstRow)
            .<BlockReader>map(
                start -> new RecordReader<>(scan(columns), block.file(), start, 0, openReaders))
            .orElse(_ -> null);
  }

  /// Returns whether every line end also ends a record, so that [#readLines] can enter a file
  /// anywhere.
  public boolean hasRecordsOnLines() {
    return false;
  }

  /// Opens the records that start from the offset `from` to before `to`, with no index. Their lines
  /// are numbered from the start of the range. A file that can only be read from its start has them
  /// all in its first range.
  public final BlockReader readLines(DataFile file, Schema columns, long from, long to) {
    boolean isDivisible = canIndex(file);
    if (!isDivisible && from > 0) {
      return _ -> null;
    }
    return new RecordReader<>(
            scan(columns), file, new ReferencesPlan.Start(from, 0), 0, openReaders)
        .upTo(isDivisible ? to : Long.MAX_VALUE);
  }

  /// Returns the line of the first record that starts at `offset` or later. It indexes the file.
  public final long firstLineFrom(DataFile file, long offset) {
    return indexOf(file).firstRecordFrom(offset);
  }

  /// Returns the records, unparsed, as a dataset.
  public final Dataset<R> recordDataset() {
    return Reading.unparsed(records());
  }

  /// Returns what a pure function makes of each record. Checkpoints hold `id` and `fingerprint`.
  protected final Dataset<Row> rows(String id, String fingerprint, Function<R, Row> function) {
    return recordDataset().map(Step.of(id, fingerprint, false, function));
  }
}
