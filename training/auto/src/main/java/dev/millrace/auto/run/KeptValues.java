package dev.millrace.auto.run;

import dev.millrace.Dataset;
import dev.millrace.Pure;
import dev.millrace.format.table.DataSource;
import dev.millrace.format.table.Reading;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/// Reads the values that are printed beside predictions, as they are stored.
final class KeptValues {
  private KeptValues() {}

  private static boolean isCsv(DataSource data) {
    return data.format().name().equals("csv") && data.fileSet().filter().keepsAll();
  }

  /// Returns `data` with the rows in which every cell is empty too, since each gets a prediction.
  static DataSource withEmptyRecords(DataSource data) {
    return !isCsv(data)
        ? data
        : DataSource.of(
            data.fileSet()
                .withSettings(
                    data.settings().withCsvLayout(data.settings().csvLayout().keepEmptyRows())));
  }

  /// Returns each record's values of `names`. Each is a tensor in an [Optional], or a [Column] of
  /// one row.
  static Dataset<Map<String, Object>> of(DataSource data, List<String> names) {
    List<Field> columns = names.stream().distinct().map(data::column).toList();
    if (isCsv(data) || data.hasOwnFeatures()) {
      Dataset<Row> rows =
          isCsv(data)
              ? data.settings()
                  .csvLayout()
                  .allText()
                  .select(names.toArray(String[]::new))
                  .read(data.files())
              : data.rows();
      return rows.map(
          Pure.of(row ->
              byName(
                  columns,
                  name ->
                      row.find(name).map(value -> value.size() == 1 ? value.reshape() : value))));
    }
    return Reading.of(data, data.files(), new Schema(columns), "", UnaryOperator.identity())
        .rows()
        .map(
            Pure.of(row -> {
              RecordBatch one = RecordBatch.of(List.of(row));
              return byName(columns, name -> one.column(one.schema().indexOf(name)));
            }));
  }

  private static Map<String, Object> byName(List<Field> columns, Function<String, Object> value) {
    var kept = new LinkedHashMap<String, Object>();
    columns.forEach(column -> kept.put(column.name(), value.apply(column.name())));
    return kept;
  }
}
