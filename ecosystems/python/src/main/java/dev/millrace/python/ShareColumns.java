package dev.millrace.python;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.error.Origin;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.Tensor;
import java.util.List;
import java.util.stream.IntStream;

/// Gives a rank's share as columns, whatever form the pipeline left it in.
final class ShareColumns {
  private static final Field FILE = Field.of("__file__", ColumnType.of(Kind.TEXT));
  private static final Field ROW = Field.of("__row__", ColumnType.of(Kind.INT64));
  private static final Field IS_LINE = Field.of("__is_line__", ColumnType.of(Kind.BOOL));
  private static final Field KEY = Field.of("__random_key__", ColumnType.of(Kind.INT64));

  /// What is added to each row.
  enum Extras {
    NONE,
    /// Its file, and its record or else its line.
    ORIGINS,
    /// Those, whether that is a line, and the key of its random numbers.
    FOR_FUNCTIONS
  }

  private ShareColumns() {}

  /// Takes a batch that is not empty.
  static RecordBatch of(Batch<Row> batch) {
    return batch.columns().orElseGet(() -> stacked(batch));
  }

  /// Returns a batch that shows the columns of some global batches, for a share that has no rows.
  static RecordBatch example(Dataset<Batch<Row>> batches, Schema declared) {
    try (DatasetIterator<Batch<Row>> pass = batches.iterator(0)) {
      while (pass.hasNext()) {
        Batch<Row> batch = pass.next();
        if (!batch.isEmpty()) {
          return of(batch);
        }
      }
    }
    return empty(declared);
  }

  static RecordBatch empty(Schema schema) {
    return RecordBatch.of(schema, 0, RecordBatch.builders(schema, 0));
  }

  static RecordBatch withExtras(RecordBatch columns, Batch<Row> batch, Extras extras) {
    int count = columns.rows();
    var files = new ColumnBuilder(FILE.type(), count);
    var rows = new long[count];
    var areLines = new boolean[count];
    var keys = new long[count];
    for (int row = 0; row < count; row++) {
      Origin origin = batch.origin(row).orElseThrow(ShareColumns::noOrigins);
      byte[] file = origin.file().orElse("").getBytes(UTF_8);
      files.setBytes(row, file, 0, file.length);
      rows[row] = origin.record().orElse(origin.line().orElse(0));
      areLines[row] = origin.record().isEmpty() && origin.line().isPresent();
      keys[row] = batch.randomKey(row).orElseThrow(ShareColumns::noOrigins);
    }
    RecordBatch located =
        columns.with(FILE, files.build(count)).with(ROW, Column.of(ROW.type(), count, rows));
    return extras == Extras.ORIGINS
        ? located
        : located
            .with(IS_LINE, Column.of(IS_LINE.type(), count, areLines))
            .with(KEY, Column.of(KEY.type(), count, keys));
  }

  private static IllegalArgumentException noOrigins() {
    return new IllegalArgumentException(
        "the pipeline's batches do not know their rows; end it with batch");
  }

  /// Stacks listed rows. A feature whose shape differs among them becomes a list.
  private static RecordBatch stacked(Batch<Row> rows) {
    if (!(((Batch<?>) rows).getFirst() instanceof Row first)) {
      throw new IllegalArgumentException("the dataset must give batches of Row");
    }
    List<String> lists = first.names().stream().filter(name -> differInShape(rows, name)).toList();
    return RecordBatch.of(rows.stream().map(row -> withLists(row, lists)).toList());
  }

  private static Row withLists(Row row, List<String> lists) {
    List<Feature<?>> keys = row.features();
    return Row.of(
        keys.stream().map(key -> lists.contains(key.name()) ? key.variableLength() : key).toList(),
        IntStream.range(0, keys.size()).mapToObj(place -> row.find(place).orElse(null)).toList());
  }

  private static boolean differInShape(List<Row> rows, String name) {
    return rows.stream()
            .flatMap(row -> row.find(name).stream())
            .map(Tensor::shape)
            .distinct()
            .count()
        > 1;
  }
}
