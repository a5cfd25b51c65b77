package dev.millrace.tensor;

import dev.millrace.error.DataException;
import dev.millrace.tensor.Field.Nulls;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Makes a [RecordBatch] of rows. Where they are views, their values go from column to column, and
/// no tensor is made.
final class RowStack {
  private final List<Row> rows;
  private final Row first;

  // The batches that the rows are views of, and the choice of their rows, if all are such views.
  private final List<RecordBatch> sources = new ArrayList<>();
  private final @Nullable RowPicks gather;

  /// The columns in which some row has a tensor of its own.
  private final boolean[] replaced;

  RowStack(List<Row> rows) {
    // A list may make a row anew whenever it is asked for one, which would be once for each column.
    this.rows = List.copyOf(rows);
    this.first = Padding.first(rows);
    this.replaced = new boolean[first.keys.length];
    this.gather = findViews();
  }

  @SuppressWarnings(
      "ReferenceEquality") // Neighbouring rows often share their batch, and nearly all their keys.
  private @Nullable RowPicks findViews() {
    if (first.batch == null) {
      return null;
    }
    var numbers = new IdentityHashMap<RecordBatch, Integer>();
    var from = new int[rows.size()];
    var indexes = new int[from.length];
    RecordBatch last = null;
    for (int i = 0; i < from.length; i++) {
      Row row = rows.get(i);
      if (row.batch == null || (row.keys != first.keys && !hasSameOrder(row))) {
        return null;
      }
      from[i] = row.batch == last ? from[i - 1] : numbers.computeIfAbsent(row.batch, this::number);
      indexes[i] = row.index;
      last = row.batch;
      if (row.values != null) {
        for (int c = 0; c < replaced.length; c++) {
          replaced[c] |= row.values[c] != null;
        }
      }
    }
    Schema schema = first.batch.schema();
    return sources.stream().allMatch(source -> source.schema().equals(schema))
        ? RowPicks.of(sources, from, indexes)
        : null;
  }

  private Integer number(RecordBatch source) {
    sources.add(source);
    return sources.size() - 1;
  }

  private boolean hasSameOrder(Row row) {
    return Arrays.equals(row.keys, first.keys, Comparator.comparing(Feature::name));
  }

  @SuppressWarnings("ReferenceEquality") // Rows of one parser share their keys.
  RecordBatch stack() {
    for (Row row : gather != null ? List.<Row>of() : rows) {
      if (row.keys != first.keys && !hasSameNames(row)) {
        throw new DataException(
            "this row has the features "
                + row.names()
                + ", but the first of its batch has "
                + first.names());
      }
    }
    var fields = new ArrayList<Field>();
    var columns = new ArrayList<Column>();
    for (int c = 0; c < replaced.length; c++) {
      boolean gathered = gather != null && !replaced[c];
      Column column = gather != null && gathered ? gather.column(c) : ofTensors(c);
      fields.add(
          gathered
              ? sources.getFirst().schema().fields().get(c)
              : Field.of(
                  first.keys[c].name(),
                  column.type,
                  column.validity == null ? Nulls.NEVER : Nulls.SOME));
      columns.add(column);
    }
    boolean same = gather != null && fields.equals(sources.getFirst().schema().fields());
    return new RecordBatch(
        same ? sources.getFirst().schema() : new Schema(fields), rows.size(), columns);
  }

  private boolean hasSameNames(Row row) {
    if (row.keys.length != first.keys.length) {
      return false;
    }
    for (int c = 0; c < row.keys.length; c++) {
      if (placeIn(row, c) < 0) {
        return false;
      }
    }
    return true;
  }

  private int placeIn(Row row, int column) {
    String name = first.keys[column].name();
    return row.keys[column].name().equals(name) ? column : Row.indexOf(row.keys, name);
  }

  private Column ofTensors(int column) {
    Feature<?> key = first.keys[column];
    var values = new @Nullable Tensor[rows.size()];
    Tensor model = null;
    for (int i = 0; i < values.length; i++) {
      Row row = rows.get(i);
      values[i] = row.value(placeIn(row, column));
      model = model != null ? model : values[i];
    }
    if (model == null) {
      return Column.nulls(ColumnType.of(key), values.length);
    }
    boolean varies = key.isVariableLength() && model.shape().rank() > 0;
    Shape shape = varies ? model.shape().tail() : model.shape();
    if (values.length == 1 && !varies) {
      return Column.of(Tensor.like(model, model.data, shape.prepend(1)));
    }
    ColumnType entry = ColumnType.of(model.dtype()).inShape(shape);
    var builder = new ColumnBuilder(varies ? entry.inList() : entry, values.length);
    for (int i = 0; i < values.length; i++) {
      Tensor value = values[i];
      if (value == null) {
        builder.setNull(i);
      } else if (value.dtype() == model.dtype()
          && shape.equals(varies && value.shape().rank() > 0 ? value.shape().tail() : value.shape())
          && value.shape().rank() == model.shape().rank()) {
        builder.set(i, value);
      } else {
        throw new DataException(
            "'"
                + key.name()
                + "' is "
                + value.type()
                + " here, but "
                + model.type()
                + " in the first row of its batch; resize it, or use paddedBatch or raggedBatch");
      }
    }
    return builder.build(values.length);
  }
}
