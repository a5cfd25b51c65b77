package dev.millrace.tensor;

import dev.millrace.error.DataException;
import dev.millrace.tensor.ColumnType.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Rows in columns: what a format produces, and what a trainer is given. It is immutable.
///
/// [Row], [Batch] and [Tensor] are views of it, for values that tensors can hold.
public final class RecordBatch {
  private final Schema schema;

  /// A view gives way to its column once that has been asked for.
  private final ColumnView[] columns;

  private final int rows;

  /// Made on first use.
  private long bytes = -1;

  /// Makes a batch of `rows` rows, with a column for each of the schema's fields.
  public RecordBatch(Schema schema, int rows, List<? extends ColumnView> columns) {
    this.schema = schema;
    this.rows = rows;
    this.columns = columns.toArray(new ColumnView[0]);
    if (columns.size() != schema.fields().size()) {
      throw new IllegalArgumentException("there are " + columns.size() + " columns for " + schema);
    }
    for (ColumnView column : this.columns) {
      Column.requireLength(column, rows);
    }
  }

  /// Returns one or more runs of rows with the same columns, end to end. No column is copied until
  /// it is asked for, so the result keeps the runs' batches in memory.
  public static RecordBatch joining(List<JoinedColumn.Run> runs) {
    int rows = 0;
    long bytes = 0;
    for (JoinedColumn.Run run : runs) {
      rows += run.count();
      bytes += run.batch().bytes() * run.count() / Math.max(1, run.batch().rows());
    }
    Schema schema = runs.getFirst().batch().schema;
    var columns = new ColumnView[schema.fields().size()];
    for (int c = 0; c < columns.length; c++) {
      columns[c] = new JoinedColumn(runs, c, rows);
    }
    var joined = new RecordBatch(schema, rows, Arrays.asList(columns));
    joined.bytes = bytes;
    return joined;
  }

  /// Returns a builder for each column of `schema`, for [#of(Schema, int, ColumnBuilder[])].
  public static ColumnBuilder[] builders(Schema schema, int rows) {
    var builders = new ColumnBuilder[schema.fields().size()];
    Arrays.setAll(builders, c -> new ColumnBuilder(schema.fields().get(c).type(), rows));
    return builders;
  }

  /// Returns the batch of what `builders` hold.
  public static RecordBatch of(Schema schema, int rows, ColumnBuilder[] builders) {
    var columns = new Column[builders.length];
    Arrays.setAll(columns, c -> builders[c].build(rows));
    return new RecordBatch(schema, rows, Arrays.asList(columns));
  }

  /// Returns the batch of one or more rows, in which a missing value is a null.
  ///
  /// @throws DataException if they differ in their features, or in a type or a shape that does not
  ///   vary
  public static RecordBatch of(List<Row> rows) {
    return new RowStack(rows).stack();
  }

  /// Returns the batch whose row `i` is row `rows[i]` of `batches.get(sources[i])`. All have the
  /// same columns.
  public static RecordBatch gather(List<RecordBatch> batches, int[] sources, int[] rows) {
    return RowPicks.of(batches, sources, rows).batch();
  }

  /// Returns the rows of one or more batches with the same columns, end to end.
  public static RecordBatch concatenate(List<RecordBatch> batches) {
    int[] lengths = batches.stream().mapToInt(RecordBatch::rows).toArray();
    return batches.size() == 1
        ? batches.getFirst()
        : new RowPicks(
                batches,
                new Gather(
                    IntStream.range(0, lengths.length).toArray(),
                    new int[lengths.length],
                    lengths,
                    IntStream.of(lengths).sum()),
                null)
            .batch();
  }

  /// Returns the names and the types of the columns.
  public Schema schema() {
    return schema;
  }

  /// Returns the number of rows.
  public int rows() {
    return rows;
  }

  /// Returns the column at a place.
  public Column column(int index) {
    return columns[index] instanceof Column column ? column : copied(index);
  }

  private synchronized Column copied(int index) {
    Column column = columns[index].plain();
    columns[index] = column;
    return column;
  }

  /// Returns the values of the column at a place, with no copy.
  public ColumnView view(int index) {
    return columns[index];
  }

  /// Returns this batch with columns of its own, which keep nothing else in memory.
  public RecordBatch plain() {
    return new RecordBatch(schema, rows, Stream.of(columns).map(ColumnView::plain).toList());
  }

  /// Returns the columns.
  public List<Column> columns() {
    return IntStream.range(0, columns.length).mapToObj(this::column).toList();
  }

  /// Returns a copy of the rows from `from` up to but excluding `to`.
  public RecordBatch slice(int from, int to) {
    Objects.checkFromToIndex(from, to, rows);
    return to - from == rows
        ? this
        : new RowPicks(List.of(this), Gather.range(from, to), null).batch();
  }

  /// Returns this batch with `column`, in place of any of that name.
  public RecordBatch with(Field field, ColumnView column) {
    var fields = new ArrayList<>(schema.fields());
    var all = new ArrayList<>(List.of(columns));
    int at = schema.indexOf(field.name());
    if (at < 0) {
      fields.add(field);
      all.add(column);
    } else {
      fields.set(at, field);
      all.set(at, column);
    }
    return new RecordBatch(new Schema(fields), rows, all);
  }

  /// Returns the columns at some places.
  public RecordBatch select(int[] indexes) {
    return new RecordBatch(
        new Schema(IntStream.of(indexes).mapToObj(schema.fields()::get).toList()),
        rows,
        IntStream.of(indexes).mapToObj(c -> columns[c]).toList());
  }

  /// Returns a view of one row, which keeps this whole batch in memory. See [Row#detached].
  public Row row(int index) {
    return new Row(schema.keys(), null, this, Objects.checkIndex(index, rows));
  }

  /// Returns about how many bytes of memory the batch takes.
  public long bytes() {
    if (bytes < 0) {
      long sum = 0;
      for (ColumnView column : columns) {
        sum += column.bytes();
      }
      bytes = sum;
    }
    return bytes;
  }

  /// Returns one value as a tensor, or null.
  @Nullable Tensor tensor(int column, int row) {
    Column values = column(column);
    if (values.isNull(row)) {
      return null;
    }
    Feature<?> key = schema.keys()[column];
    if (!fitsTensors(values)) {
      return tensorOf(asInTensors(values.slice(row, row + 1), column), key, 0);
    }
    return tensorOf(values, key, row);
  }

  private static Tensor tensorOf(Column column, Feature<?> key, int row) {
    int size = key.shape().size();
    return key.isVariableLength()
        ? column
            .leaf()
            .tensor(
                column.start(row) * size,
                key.shape().prepend(column.start(row + 1) - column.start(row)))
        : column.leaf().tensor(row * size, key.shape());
  }

  /// Returns whether tensors would lose nothing of the values.
  boolean fitsTensors() {
    for (int c = 0; c < columns.length; c++) {
      if (!fitsTensors(column(c))) {
        return false;
      }
    }
    return true;
  }

  private static boolean fitsTensors(Column column) {
    return isAsInTensors(column.type)
        && (column.children.isEmpty() || !column.children.getFirst().hasNulls());
  }

  private static boolean isAsInTensors(ColumnType type) {
    return switch (type.kind()) {
      case BOOL, UINT8, INT32, INT64, FLOAT32, FLOAT64, TEXT, BINARY, UUID, JSON -> true;
      case LIST, FIXED_LIST ->
          type.item().type().kind() != Kind.LIST && isAsInTensors(type.item().type());
      default -> false;
    };
  }

  /// Returns some rows of a column in the type of its feature, and refuses what tensors cannot
  /// hold.
  Column asInTensors(Column values, int column) {
    Field field = schema.fields().get(column);
    if (field.type().dtype().isEmpty() || values.hasNulls()) {
      throw new DataException(
          "'"
              + field.name()
              + "' "
              + (values.hasNulls() ? "has nulls" : "is " + field.type())
              + ", which tensors cannot hold; read it from the RecordBatch");
    }
    return isAsInTensors(values.type) ? values : values.cast(Field.of(schema.keys()[column]));
  }

  @Override
  public String toString() {
    return rows + " rows of " + schema;
  }
}
