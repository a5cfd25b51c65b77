package dev.millrace.tensor;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.Origin;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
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
  // One of these two is null.
  private final @Nullable List<T> elements;
  private final @Nullable RecordBatch columns;

  private final @Nullable IntFunction<Origin> origins;

  private final OptionalLong globalTokens;

  private Batch(
      @Nullable List<T> elements,
      @Nullable RecordBatch columns,
      @Nullable IntFunction<Origin> origins,
      OptionalLong globalTokens) {
    this.globalTokens = globalTokens;
    this.elements = elements;
    this.columns = columns;
    this.origins = origins;
  }

  /// Returns a batch of these elements. Rows may differ in shape, and are stacked on demand.
  public static <T> Batch<T> of(List<? extends T> elements) {
    return new Batch<>(List.copyOf(elements), null, null, OptionalLong.empty());
  }

  /// Returns a view of the rows of `columns`.
  public static Batch<Row> viewOf(RecordBatch columns) {
    return new Batch<>(null, columns, null, OptionalLong.empty());
  }

  /// Returns the batch whose rows are the slices of `stacked` along the first dimension.
  public static Batch<Row> ofSlices(Row stacked) {
    List<String> names = stacked.names();
    if (names.isEmpty()) {
      throw new IllegalArgumentException("a row with no features has no slices");
    }
    Shape first = stacked.get(names.getFirst()).shape();
    int rows = first.rank() == 0 ? 0 : first.dim(0);
    return viewOf(stacked(names, names.stream().map(stacked::get).toList(), rows));
  }

  private static RecordBatch stacked(List<String> names, List<Tensor> tensors, int rows) {
    var fields = new ArrayList<Field>();
    var columns = new ArrayList<Column>();
    for (Tensor tensor : tensors) {
      String name = names.get(fields.size());
      if (tensor.shape().rank() == 0 || tensor.shape().dim(0) != rows) {
        throw new IllegalArgumentException(
            "'" + name + "' is " + tensor.type() + ", but needs a first dimension of " + rows);
      }
      columns.add(Column.of(tensor));
      fields.add(Field.of(name, columns.getLast().type));
    }
    return new RecordBatch(new Schema(fields), rows, columns);
  }

  @Override
  public int size() {
    return columns != null ? columns.rows() : requireNonNull(elements).size();
  }

  /// Returns one element. A row is copied out of its columns.
  @Override
  @SuppressWarnings("unchecked") // Only batches of rows have columns.
  public T get(int index) {
    return columns != null
        ? (T) columns.row(index).detached()
        : requireNonNull(elements).get(index);
  }

  /// Returns a copy of the elements from `from` up to but excluding `to`, stacked as these are.
  public Batch<T> slice(int from, int to) {
    Objects.checkFromToIndex(from, to, size());
    IntFunction<Origin> known = origins;
    return to - from == size()
        ? this
        : new Batch<>(
            elements == null ? null : List.copyOf(elements.subList(from, to)),
            columns == null ? null : columns.slice(from, to),
            known == null
                ? null
                : known instanceof Provenance both
                    ? both.from(from)
                    : row -> known.apply(from + row),
            globalTokens);
  }

  /// Returns the columns that this batch is a view of. A batch that only lists its elements has
  /// none.
  public Optional<RecordBatch> columns() {
    return Optional.ofNullable(columns);
  }

  /// Returns this batch with columns of its own. See [RecordBatch#plain].
  public Batch<T> plain() {
    return columns == null ? this : new Batch<>(null, columns.plain(), origins, globalTokens);
  }

  /// Returns this batch with the function that says where each row came from.
  public Batch<T> withOrigins(IntFunction<Origin> ofRows) {
    return new Batch<>(elements, columns, ofRows, globalTokens);
  }

  /// Returns the number of tokens that count in the whole global batch, on all workers together.
  /// Those are the `labels` that are not ignored or, where there are none, the tokens that are not
  /// padding. A loader's batches know it if they are packed, or have a budget of tokens.
  public OptionalLong globalTokens() {
    return globalTokens;
  }

  /// Returns this batch with its [#globalTokens].
  public Batch<T> withGlobalTokens(long count) {
    return new Batch<>(elements, columns, origins, OptionalLong.of(count));
  }

  /// Returns where a row came from, if the pipeline has kept that. It does so for a worker's share.
  public Optional<Origin> origin(int row) {
    return Optional.ofNullable(origins).map(known -> known.apply(row));
  }

  /// Returns a row's [Provenance#randomKey], if the pipeline has kept that, as it does its origin.
  public OptionalLong randomKey(int row) {
    return origins instanceof Provenance known
        ? OptionalLong.of(known.randomKey(row))
        : OptionalLong.empty();
  }

  /// Returns the feature of every row, stacked.
  ///
  /// @throws IllegalStateException if the feature is of variable length
  public <V extends Tensor> V get(Feature<V> key) {
    return key.cast(get(key.name()));
  }

  /// Returns the feature called `name` of every row, stacked, of whatever type.
  public Tensor get(String name) {
    int at = columnOf(name);
    Feature<?> key = keys()[at];
    if (key.isVariableLength()) {
      throw new IllegalStateException(
          "'"
              + name
              + "' is of variable length; read it with padded(), ragged() or sparse(), or use paddedBatch");
    }
    return columns != null
        ? column(at).leaf().tensor(0, key.shape().prepend(size()))
        : Tensor.stack(cells(name));
  }

  private Column column(int at) {
    return requireNonNull(columns).asInTensors(columns.column(at), at);
  }

  /// Returns the names of the rows' features, in order.
  public List<String> names() {
    return Row.names(keys());
  }

  /// Returns the rows' features, as [Row#features] does.
  public List<Feature<?>> features() {
    return List.of(keys());
  }

  /// Returns the feature of every row, padded with zeros or empty strings to the longest.
  public <V extends Tensor> V padded(Feature<V> key) {
    return key.cast(paddedColumn(columnOf(key.name()), null));
  }

  /// Returns the feature of every row end to end, with the places where the rows start.
  public <V extends Tensor> Ragged<V> ragged(Feature<V> key) {
    int at = columnOf(key.name());
    if (columns == null || !keys()[at].isVariableLength()) {
      return Ragged.of(cells(key));
    }
    Column lists = column(at);
    Tensor values = lists.leaf().tensor(0, keys()[at].shape().prepend(lists.start(size())));
    return new Ragged<>(
        key.cast(values),
        LongTensor.wrap(Arrays.stream(lists.offsets, 0, size() + 1).asLongStream().toArray()));
  }

  /// Returns the feature of every row as the coordinates and values of a sparse tensor.
  public <V extends Tensor> Sparse<V> sparse(Feature<V> key) {
    return Sparse.of(cells(key));
  }

  /// Returns this batch with `stacked` under `key`, in place of any feature of that name.
  ///
  /// @param stacked a tensor whose first dimension is the size of this batch
  public <V extends Tensor> Batch<Row> with(Feature<V> key, V stacked) {
    RecordBatch added = stacked(List.of(key.name()), List.of(key.cast(stacked)), size());
    if (columns != null) {
      return new Batch<>(
          null,
          columns.with(added.schema().fields().getFirst(), added.column(0)),
          origins,
          globalTokens);
    }
    Feature<?> plain = Feature.of(key.name(), key.dtype());
    return new Batch<>(
        IntStream.range(0, size()).mapToObj(i -> row(get(i)).put(plain, stacked.slice(i))).toList(),
        null,
        origins,
        globalTokens);
  }

  /// Returns this batch with every feature padded and stacked. Features are padded with zeros or
  /// empty strings to the longest in the batch, unless one of `pads` says otherwise.
  public Batch<Row> pad(Pad... pads) {
    Feature<?>[] keys = keys();
    var chosen = new Pad[keys.length];
    for (Pad pad : pads) {
      chosen[Row.require(keys, pad.feature.name())] = pad;
    }
    return new Batch<>(
        null,
        stacked(
            names(),
            IntStream.range(0, keys.length).mapToObj(c -> paddedColumn(c, chosen[c])).toList(),
            size()),
        origins,
        globalTokens);
  }

  private Tensor paddedColumn(int c, @Nullable Pad pad) {
    Feature<?> key = keys()[c];
    int length = pad == null ? -1 : pad.length;
    Tensor fill = pad == null ? null : pad.fill;
    if (columns != null && (pad == null || pad.feature.dtype() == key.dtype())) {
      if (key.isVariableLength()) {
        return Padding.stack(key, column(c), length, fill);
      }
      if (length < 0) {
        return get(key.name());
      }
    }
    List<Tensor> cells = pad == null ? cells(key.name()) : List.copyOf(cells(pad.feature));
    return Padding.stack(key.name(), cells, length, fill);
  }

  private int columnOf(String name) {
    int at = columns == null ? -1 : columns.schema().indexOf(name);
    return at >= 0 ? at : Row.require(keys(), name);
  }

  private Feature<?>[] keys() {
    return columns != null
        ? columns.schema().keys()
        : isEmpty() ? Row.empty().keys : row(getFirst()).keys;
  }

  private <V extends Tensor> List<V> cells(Feature<V> key) {
    return cells(key.name()).stream().map(key::cast).toList();
  }

  private List<Tensor> cells(String name) {
    RecordBatch all = columns;
    return IntStream.range(0, size())
        .mapToObj(i -> (all != null ? all.row(i) : row(get(i))).get(name))
        .toList();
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
    if (columns == null) {
      return String.valueOf(elements);
    }
    var text = new StringJoiner(", ", "{", "}");
    for (int c = 0; c < keys().length; c++) {
      Feature<?> key = keys()[c];
      Column column = columns.column(c);
      text.add(
          key.name()
              + ": "
              + (column.hasNulls() || column.type.dtype().isEmpty()
                  ? column
                  : key.isVariableLength()
                      ? key.dtype() + "[" + size() + ", ?]"
                      : get(key.name())));
    }
    return text.toString();
  }
}
