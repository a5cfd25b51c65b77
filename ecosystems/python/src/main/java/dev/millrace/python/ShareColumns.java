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
import java.util.Optional;
import java.util.stream.IntStream;

/// Gives a rank's share as columns, whatever form the pipeline left it in.
final class ShareColumns {
  static final Field FILE = Field.of("__file__", ColumnType.of(Kind.TEXT));
  static final Field ROW = Field.of("__row__", ColumnType.of(Kind.INT64));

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

  /// Adds each row's file, and its record or else its line.
  static RecordBatch withOrigins(RecordBatch columns, Batch<Row> batch) {
    var files = new ColumnBuilder(FILE.type(), columns.rows());
    var rows = new long[columns.rows()];
    for (int row = 0; row < rows.length; row++) {
      Optional<Origin> origin = batch.origin(row);
      byte[] file = origin.flatMap(Origin::file).orElse("").getBytes(UTF_8);
      files.setBytes(row, file, 0, file.length);
      rows[row] = origin.map(known -> known.record().orElse(known.line().orElse(0))).orElse(0L);
    }
    return columns
        .with(FILE, files.build(rows.length))
        .with(ROW, Column.of(ROW.type(), rows.length, rows));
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
