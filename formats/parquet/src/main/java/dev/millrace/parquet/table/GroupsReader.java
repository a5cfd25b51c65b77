package dev.millrace.parquet.table;

import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.ValueRange;
import dev.millrace.parquet.snapshot.TableColumn;
import dev.millrace.parquet.snapshot.TableFile;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.columns.Literals;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/// Reads some row groups of a table's file one after another, with the columns that only the
/// table's log has.
final class GroupsReader implements BlockReader {
  private final DataFile file;
  private final Footers.Known known;
  private final Schema columns;
  private final int end;
  private final AtomicInteger openReaders;
  private final Map<String, Object> constants = new HashMap<>();
  private final Schema stored;
  private int group;
  private long skipped;
  private @Nullable GroupReader reader;

  /// Opens the groups from `first` to before `end`, at one of their rows.
  GroupsReader(
      TableFile file,
      Footers.Known known,
      List<TableColumn> all,
      Schema columns,
      int first,
      int end,
      long firstRow,
      AtomicInteger openReaders) {
    this.file = file.file();
    this.known = known;
    this.columns = columns;
    this.group = first;
    this.end = end;
    this.skipped = firstRow;
    this.openReaders = openReaders;
    for (TableColumn column : all) {
      String name = column.field().name();
      ValueRange partition = file.partition().get(name);
      Object value =
          partition != null
              ? partition.least()
              : known.footer().columns().containsKey(name) ? null : column.initial();
      if (value != null && columns.indexOf(name) >= 0) {
        constants.put(name, Literals.plain(value));
      }
    }
    this.stored =
        constants.isEmpty()
            ? columns
            : new Schema(
                columns.fields().stream()
                    .filter(field -> !constants.containsKey(field.name()))
                    .toList());
    for (; group < end && skipped >= known.footer().groups().get(group).rows(); group++) {
      skipped -= known.footer().groups().get(group).rows();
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
    for (; group < end; group++, skipped = 0) {
      if (reader == null) {
        reader =
            new GroupReader(Block.of(file, group, 0, 0, 0), known, stored, skipped, openReaders);
      }
      RecordBatch rows = coded ? reader.nextCoded(most) : reader.next(most);
      if (rows != null) {
        return constants.isEmpty() ? rows : withConstants(rows);
      }
      close();
    }
    return null;
  }

  private RecordBatch withConstants(RecordBatch rows) {
    return new RecordBatch(
        columns,
        rows.rows(),
        columns.fields().stream()
            .map(field ->
                constants.containsKey(field.name())
                    ? Literals.repeated(field, constants.get(field.name()), rows.rows())
                    : rows.view(stored.indexOf(field.name())))
            .toList());
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
      reader = null;
    }
  }
}
