package dev.millrace.columns;

import dev.millrace.error.DataException;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// The arrays of a batch, or of a single row, while they are filled. Different threads may fill
/// different rows.
public final class Columns {
  private final Feature<?>[] keys;
  private final int rows;

  // A primitive array for each key of fixed shape, and a Tensor[] for each of variable length.
  private final Object[] arrays;

  /// Makes room for `rows` rows of the types and shapes that `keys` state.
  public Columns(Feature<?>[] keys, int rows) {
    this.keys = keys;
    this.rows = rows;
    this.arrays = new Object[keys.length];
    for (int c = 0; c < keys.length; c++) {
      Feature<?> key = keys[c];
      long values = (long) rows * key.shape().size();
      if (values > Integer.MAX_VALUE - 8) {
        throw new DataException(
            "a batch of "
                + rows
                + " rows of "
                + key
                + " has more values than one tensor can hold; use a smaller batch");
      }
      arrays[c] =
          key.isVariableLength() ? new Tensor[rows] : Raw.newArray(key.dtype(), (int) values);
    }
  }

  /// Returns keys that state the types and shapes of the tensors in `row`. They may be the row's
  /// own, and must not be changed.
  public static Feature<?>[] schemaOf(Row row) {
    Feature<?>[] schema = Raw.keys(row);
    boolean copied = false;
    Tensor[] values = Raw.values(row);
    for (int c = 0; c < schema.length; c++) {
      Tensor value = present(schema[c], values[c]);
      if (!schema[c].isVariableLength() && !schema[c].shape().equals(value.shape())) {
        schema = copied ? schema : schema.clone();
        copied = true;
        schema[c] = Feature.of(schema[c].name(), value.dtype(), value.shape().toArray());
      }
    }
    return schema;
  }

  private static Tensor present(Feature<?> key, @Nullable Tensor value) {
    if (value == null) {
      throw new DataException(
          "'"
              + key.name()
              + "' is missing, so the row cannot be batched; filter such rows out, or give the feature a default, as with Csv.reader().declare(floats(NAME).withDefault(Double.NaN))");
    }
    return value;
  }

  public Feature<?>[] keys() {
    return keys;
  }

  /// Estimates the bytes of one row.
  public long bytesPerRow() {
    long bytes = 0;
    for (Feature<?> key : keys) {
      bytes +=
          (long) key.shape().size()
              * (key.dtype() == DType.UINT8 ? 1 : key.dtype() == DType.FLOAT32 ? 4 : 8);
    }
    return bytes;
  }

  /// Returns the array of a column of fixed shape. Row `r` starts at `r * shape.size()`.
  public Object array(int column) {
    return arrays[column];
  }

  /// Copies a whole row in, matching its features by name.
  @SuppressWarnings(
      "ReferenceEquality") // Rows of one parser share their keys, so no name is compared.
  public void put(int row, Row source) {
    if (Raw.keys(source) != keys) {
      putAllBut(row, source, null);
      return;
    }
    Tensor[] values = Raw.values(source);
    for (int c = 0; c < keys.length; c++) {
      put(row, c, present(keys[c], values[c]));
    }
  }

  /// Copies a row in without the feature `left`, and returns that feature's column, or -1.
  public int putAllBut(int row, Row source, @Nullable String left) {
    int leftColumn = -1;
    Feature<?>[] names = Raw.keys(source);
    Tensor[] values = Raw.values(source);
    for (int c = 0; c < keys.length; c++) {
      int at =
          names.length == keys.length && names[c].name().equals(keys[c].name())
              ? c
              : source.names().indexOf(keys[c].name());
      if (at < 0 || names.length != keys.length) {
        throw new DataException(
            "this row has the features "
                + source.names()
                + ", but the first of its batch has "
                + Arrays.stream(keys).map(Feature::name).toList());
      }
      if (left != null && left.equals(keys[c].name())) {
        leftColumn = c;
      } else {
        put(row, c, present(keys[c], values[at]));
      }
    }
    return leftColumn;
  }

  /// Copies one tensor in.
  public void put(int row, int column, Tensor value) {
    Feature<?> key = keys[column];
    if (value.dtype() != key.dtype()
        || !(key.isVariableLength() || value.shape().equals(key.shape()))) {
      throw new DataException(
          "'"
              + key.name()
              + "' is "
              + value.dtype()
              + value.shape()
              + " here, but "
              + key.dtype()
              + key.shape()
              + " in the first row of its batch; resize it, or use paddedBatch or raggedBatch");
    }
    if (key.isVariableLength()) {
      ((Tensor[]) arrays[column])[row] = value;
    } else {
      System.arraycopy(Raw.data(value), 0, arrays[column], row * value.size(), value.size());
    }
  }

  /// Hands the arrays over to a batch.
  public Batch<Row> toBatch() {
    var columns = new Object[keys.length];
    for (int c = 0; c < keys.length; c++) {
      Feature<?> key = keys[c];
      columns[c] =
          key.isVariableLength()
              ? arrays[c]
              : Raw.wrap(key.dtype(), arrays[c], key.shape().prepend(rows));
    }
    return Raw.batch(rows, keys, columns);
  }

  /// Hands the arrays of a single row over to it.
  public Row toRow() {
    var values = new Tensor[keys.length];
    for (int c = 0; c < keys.length; c++) {
      Feature<?> key = keys[c];
      values[c] =
          key.isVariableLength()
              ? ((Tensor[]) arrays[c])[0]
              : Raw.wrap(key.dtype(), arrays[c], key.shape());
    }
    return Raw.row(keys, values);
  }
}
