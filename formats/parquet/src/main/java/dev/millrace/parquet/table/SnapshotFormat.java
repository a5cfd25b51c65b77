package dev.millrace.parquet.table;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.Origin;
import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.Table;
import dev.millrace.format.ValueRange;
import dev.millrace.parquet.snapshot.Deletes;
import dev.millrace.parquet.snapshot.TableColumn;
import dev.millrace.parquet.snapshot.TableFile;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The format of the files of one version of a table, which knows their partitions and their
/// deleted rows.
public final class SnapshotFormat implements Format {
  private static final int ROWS_AT_ONCE = 8192;

  private final String name;
  private final List<TableFile> files;
  final List<TableColumn> columns;
  final Footers footers;
  final DeletedRows deleted;

  /// The columns of which the log does not say that they have no nulls.
  final Set<String> withNulls;

  /// Whether all the footers are read beforehand. With many files, the log's counts stand in for
  /// them.
  final boolean readsFooters;

  private final Map<DataFile, TableFile> byFile = new HashMap<>();
  private @Nullable FooterSample sample;

  /// Takes the files in their order.
  public SnapshotFormat(
      String name, List<TableColumn> columns, List<TableFile> files, Set<String> withNulls) {
    this.name = name;
    this.columns = columns;
    this.files = files;
    this.withNulls = withNulls;
    this.footers = new Footers(new ColumnMapping(columns)::applyTo);
    this.deleted = new DeletedRows();
    this.readsFooters =
        files.size() <= FooterSample.ALL_FOOTERS
            || files.stream().anyMatch(file -> file.rows() == Block.UNKNOWN);
    files.forEach(file -> byFile.put(file.file(), file));
  }

  /// Opens some columns of one file, in exactly their types.
  public static Iterator<RecordBatch> rowsOf(DataFile file, List<TableColumn> columns) {
    return rowsOf(
        new TableFile(
            file, file.stat().size(), Block.UNKNOWN, Map.of(), _ -> ValueRange.ANY, Deletes.NONE),
        columns);
  }

  /// Reads a row group at a time, so that no file stays open.
  static Iterator<RecordBatch> rowsOf(TableFile file, List<TableColumn> columns) {
    var wanted = new Schema(columns.stream().map(TableColumn::field).toList());
    Footers.Known known = new Footers(new ColumnMapping(columns)::applyTo).of(file.file());
    return IntStream.range(0, known.footer().groups().size())
        .mapToObj(group -> {
          var batches = new ArrayList<RecordBatch>();
          try (var reader =
              new GroupsReader(
                  file, known, columns, wanted, group, group + 1, 0, new AtomicInteger())) {
            for (RecordBatch batch; (batch = reader.next(ROWS_AT_ONCE)) != null; ) {
              batches.add(batch);
            }
          } catch (BadRows e) {
            throw e.at(Origin.ofFile(file.file().path()), "read Parquet");
          }
          return batches;
        })
        .flatMap(List::stream)
        .iterator();
  }

  TableFile described(DataFile file) {
    return requireNonNull(byFile.get(file));
  }

  synchronized FooterSample sample() {
    if (sample == null) {
      sample = FooterSample.of(this, files);
    }
    return sample;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Match match(DataFile file, byte[] head) {
    return Match.NONE;
  }

  @Override
  public Table open(FileSet some) {
    return new SnapshotTable(this, some.files());
  }
}
