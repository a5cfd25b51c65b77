package dev.millrace.columns;

import dev.millrace.error.Origin;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.IntFunction;

/// The private parts of the immutable tensor classes, for code that promises not to change them.
public final class Raw {
  private static final MethodHandle DATA = getter(Tensor.class, "data", Object.class);
  private static final MethodHandle KEYS = getter(Row.class, "keys", Feature[].class);
  private static final MethodHandle VALUES = getter(Row.class, "values", Tensor[].class);
  private static final MethodHandle ROW =
      Handles.constructor(Row.class, Feature[].class, Tensor[].class);
  private static final MethodHandle BATCH =
      Handles.constructor(Batch.class, int.class, Feature[].class, Object[].class);
  private static final MethodHandle BATCH_KEYS = getter(Batch.class, "keys", Feature[].class);
  private static final MethodHandle COLUMNS = getter(Batch.class, "columns", Object[].class);
  private static final MethodHandle NEW_ARRAY =
      Handles.method(DType.class, "newArray", Object.class, int.class);
  private static final MethodHandle WRAP =
      Handles.method(DType.class, "wrap", Tensor.class, Object.class, Shape.class);

  private static final MethodHandle SET_ORIGINS =
      Handles.method(Batch.class, "setOrigins", void.class, IntFunction.class);
  private static final MethodHandle ORIGIN =
      Handles.method(Batch.class, "origin", Optional.class, int.class);

  private Raw() {}

  private static MethodHandle getter(Class<?> owner, String name, Class<?> type) {
    return Handles.getter(owner, name, type);
  }

  /// Returns the array behind a tensor: `float[]`, `byte[][]` and so on.
  public static Object data(Tensor tensor) {
    try {
      return (Object) DATA.invokeExact(tensor);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  public static Feature<?>[] keys(Row row) {
    try {
      return (Feature<?>[]) KEYS.invokeExact(row);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  /// Returns the keys of a batch's columns. A batch that is a plain list has none.
  public static Feature<?>[] keys(Batch<?> batch) {
    try {
      return (Feature<?>[]) BATCH_KEYS.invokeExact(batch);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  /// Returns a row's tensors, with null for a missing one.
  public static Tensor[] values(Row row) {
    try {
      return (Tensor[]) VALUES.invokeExact(row);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  /// Makes a value missing in a row that nobody has seen yet.
  public static void clear(Row row, int column) {
    Arrays.fill(values(row), column, column + 1, null);
  }

  /// Returns a batch's columns, each a stacked `Tensor` or a `Tensor[]`.
  public static Object[] columns(Batch<?> batch) {
    try {
      return (Object[]) COLUMNS.invokeExact(batch);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  public static Row row(Feature<?>[] keys, Tensor[] values) {
    try {
      return (Row) ROW.invokeExact(keys, values);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  @SuppressWarnings("unchecked")
  public static Batch<Row> batch(int size, Feature<?>[] keys, Object[] columns) {
    try {
      return (Batch<Row>) BATCH.invokeExact(size, keys, columns);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  public static Object newArray(DType dtype, int length) {
    try {
      return (Object) NEW_ARRAY.invokeExact(dtype, length);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  public static Tensor wrap(DType dtype, Object array, Shape shape) {
    try {
      return (Tensor) WRAP.invokeExact(dtype, array, shape);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  public static void setOrigins(Batch<?> batch, IntFunction<Origin> origins) {
    try {
      SET_ORIGINS.invokeExact(batch, origins);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  /// Returns where a row of a batch came from, if the pipeline kept that.
  @SuppressWarnings("unchecked")
  public static Optional<Origin> origin(Batch<?> batch, int row) {
    try {
      return (Optional<Origin>) ORIGIN.invokeExact(batch, row);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }
}
