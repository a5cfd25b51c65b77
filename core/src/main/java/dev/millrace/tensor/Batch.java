package dev.millrace.tensor;

import dev.millrace.error.Origin;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.RandomAccess;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Consecutive elements of a dataset: an immutable list that is safe to keep.
///
/// A batch of [Row]s also gives each feature as one tensor, whose first dimension is the batch's:
///
/// ```java
/// for (Batch<Row> batch : rows.batch(64)) {
///   FloatTensor x = batch.get(features); // [64, 16]
/// }
/// ```
///
/// The methods that take a feature throw [IllegalStateException] on a batch of anything but rows.
///
/// @param <T> the type of the elements
public final class Batch<T> extends AbstractList<T> implements RandomAccess {
  private static final Feature<?>[] NO_KEYS = {};

  private final int size;

  // Either `elements`, or a column for each key: a stacked Tensor, or a Tensor[] with one per row.
  private final @Nullable List<T> elements;
  final Feature<?>[] keys;
  final Object[] columns;

  /// Where each row came from, or null. The pipeline sets it before anyone sees the batch.
  private @Nullable IntFunction<Origin> origins;

  private Batch(List<T> elements) {
    this.size = elements.size();
    this.elements = elements;
    this.keys = NO_KEYS;
    this.columns = NO_KEYS;
  }

  Batch(int size, Feature<?>[] keys, Object[] columns) {
    this.size = size;
    this.elements = null;
    this.keys = keys;
    this.columns = columns;
  }

  /// Returns a batch of these elements. Rows may differ in shape, and are stacked on demand.
  public static <T> Batch<T> of(List<? extends T> elements) {
    return new Batch<>(List.copyOf(elements));
  }

  /// Returns the batch whose rows are the slices of `stacked` along the first dimension.
  public static Batch<Row> ofSlices(Row stacked) {
    List<String> names = stacked.names();
    if (names.isEmpty()) {
      throw new IllegalArgumentException("a row with no features has no slices");
    }
    Shape first = stacked.get(names.getFirst()).shape();
    var batch = new Batch<Row>(first.rank() == 0 ? 0 : first.dim(0), NO_KEYS, new Object[0]);
    for (String name : names) {
      Tensor tensor = stacked.get(name);
      batch = batch.put(Feature.of(name, tensor.dtype()), tensor);
    }
    return batch;
  }

  @Override
  public int size() {
    return size;
  }

  /// Returns one element. A row of stacked tensors is copied out of them.
  @Override
  @SuppressWarnings("unchecked") // Only batches of rows have columns.
  public T get(int index) {
    if (elements != null) {
      return elements.get(index);
    }
    Objects.checkIndex(index, size);
    var values = new Tensor[keys.length];
    Arrays.setAll(
        values,
        c ->
            columns[c] instanceof Tensor stacked
                ? stacked.slice(index)
                : ((Tensor[]) columns[c])[index]);
    return (T) new Row(keys, values);
  }

  /// Returns a copy of the elements from `from` up to but excluding `to`, stacked as these are.
  public Batch<T> slice(int from, int to) {
    Objects.checkFromToIndex(from, to, size);
    if (to - from == size) {
      return this;
    }
    if (elements != null) {
      return Batch.<T>of(elements.subList(from, to)).withOriginsOf(this, from);
    }
    var parts = new Object[columns.length];
    for (int c = 0; c < parts.length; c++) {
      if (columns[c] instanceof Tensor stacked) {
        Shape row = stacked.shape().tail();
        Object data = stacked.dtype().newArray((to - from) * row.size());
        System.arraycopy(stacked.data, from * row.size(), data, 0, (to - from) * row.size());
        parts[c] = stacked.dtype().wrap(data, row.prepend(to - from));
      } else {
        parts[c] = Arrays.copyOfRange((Tensor[]) columns[c], from, to);
      }
    }
    return new Batch<T>(to - from, keys, parts).withOriginsOf(this, from);
  }

  private Batch<T> withOriginsOf(Batch<?> source, int first) {
    IntFunction<Origin> known = source.origins;
    origins = known == null ? null : row -> known.apply(first + row);
    return this;
  }

  void setOrigins(IntFunction<Origin> ofRows) {
    origins = ofRows;
  }

  Optional<Origin> origin(int row) {
    return Optional.ofNullable(origins).map(known -> known.apply(row));
  }

  /// Returns the feature of every row, stacked.
  ///
  /// @throws IllegalStateException if the feature is of variable length
  public <V extends Tensor> V get(Feature<V> key) {
    return key.cast(get(key.name()));
  }

  /// Returns the feature called `name` of every row, stacked, of whatever type.
  public Tensor get(String name) {
    int at = Row.require(keys(), name);
    if (elements == null && columns[at] instanceof Tensor stacked) {
      return stacked;
    }
    if (keys()[at].isVariableLength()) {
      throw new IllegalStateException(
          "'"
              + name
              + "' is of variable length; read it with padded(), ragged() or sparse(), or use paddedBatch");
    }
    return Tensor.stack(cells(name));
  }

  /// Returns the names of the rows' features, in order.
  public List<String> names() {
    return Row.names(keys());
  }

  /// Returns the feature of every row, padded with zeros or empty strings to the longest.
  public <V extends Tensor> V padded(Feature<V> key) {
    return Padding.stack(key.name(), cells(key), -1, null);
  }

  /// Returns the feature of every row end to end, with the places where the rows start.
  public <V extends Tensor> Ragged<V> ragged(Feature<V> key) {
    return Ragged.of(cells(key));
  }

  /// Returns the feature of every row as the coordinates and values of a sparse tensor.
  public <V extends Tensor> Sparse<V> sparse(Feature<V> key) {
    return Sparse.of(cells(key));
  }

  /// Returns this batch with `stacked` under `key`, in place of any feature of that name.
  ///
  /// @param stacked a tensor whose first dimension is the size of this batch
  public <V extends Tensor> Batch<Row> with(Feature<V> key, V stacked) {
    return put(Feature.of(key.name(), key.dtype()), key.cast(stacked));
  }

  /// Returns this batch with every feature padded and stacked. Features are padded with zeros or
  /// empty strings to the longest in the batch, unless one of `pads` says otherwise.
  public Batch<Row> pad(Pad... pads) {
    Feature<?>[] names = keys();
    var chosen = new Pad[names.length];
    for (Pad pad : pads) {
      chosen[Row.require(names, pad.feature.name())] = pad;
    }
    var dense = new Feature<?>[names.length];
    var padded = new Object[names.length];
    for (int c = 0; c < names.length; c++) {
      String name = names[c].name();
      Pad pad = chosen[c];
      dense[c] = Feature.of(name, names[c].dtype());
      padded[c] =
          pad == null
              ? Padding.stack(name, cells(name), -1, null)
              : Padding.stack(
                  name, new ArrayList<Tensor>(cells(pad.feature)), pad.length, pad.fill);
    }
    return new Batch<Row>(size, dense, padded).withOriginsOf(this, 0);
  }

  private Batch<Row> put(Feature<?> key, Tensor stacked) {
    if (stacked.shape().rank() == 0 || stacked.shape().dim(0) != size) {
      throw new IllegalArgumentException(
          "'" + key.name() + "' is " + stacked.type() + ", but needs a first dimension of " + size);
    }
    Feature<?>[] old = keys();
    int found = Row.indexOf(old, key.name());
    int at = found < 0 ? old.length : found;
    Feature<?>[] newKeys = Arrays.copyOf(old, Math.max(old.length, at + 1));
    newKeys[at] = key;
    var newColumns = new Object[newKeys.length];
    Arrays.setAll(
        newColumns,
        c ->
            c == at
                ? stacked
                : elements == null ? columns[c] : cells(old[c].name()).toArray(Tensor[]::new));
    return new Batch<Row>(size, newKeys, newColumns).withOriginsOf(this, 0);
  }

  private Feature<?>[] keys() {
    return elements == null || elements.isEmpty() ? keys : row(elements.getFirst()).keys;
  }

  private <V extends Tensor> List<V> cells(Feature<V> key) {
    return cells(key.name()).stream().map(key::cast).toList();
  }

  private List<Tensor> cells(String name) {
    if (elements != null) {
      return elements.stream().map(element -> row(element).get(name)).toList();
    }
    Object column = columns[Row.require(keys, name)];
    return column instanceof Tensor stacked
        ? IntStream.range(0, size).mapToObj(stacked::slice).toList()
        : List.of((Tensor[]) column);
  }

  private static Row row(Object element) {
    if (element instanceof Row row) {
      return row;
    }
    throw new IllegalStateException(
        "only a batch of rows has features; this one holds " + element.getClass().getTypeName());
  }

  @Override
  public String toString() {
    if (elements != null) {
      return elements.toString();
    }
    var text = new StringJoiner(", ", "{", "}");
    for (int c = 0; c < keys.length; c++) {
      text.add(
          keys[c].name()
              + ": "
              + (columns[c] instanceof Tensor[] cells
                  ? keys[c].dtype() + "[" + cells.length + ", ?]"
                  : columns[c]));
    }
    return text.toString();
  }
}
