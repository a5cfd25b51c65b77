package dev.millrace.tensor;

/// A tensor of bool values.
public final class BoolTensor extends Tensor {
  BoolTensor(boolean[] values, Shape shape) {
    super(values, values.length, shape);
  }

  /// Returns a scalar.
  public static BoolTensor scalar(boolean value) {
    return new BoolTensor(new boolean[] {value}, Shape.SCALAR);
  }

  /// Returns a vector that holds a copy of `values`.
  public static BoolTensor of(boolean... values) {
    return wrap(values.clone());
  }

  /// Returns a tensor that takes `values` over without a copy, so the caller must not change them
  /// again. With no dimensions it is a vector.
  public static BoolTensor wrap(boolean[] values, int... dims) {
    return new BoolTensor(values, shapeOrVector(dims, values.length));
  }

  @Override
  public DType dtype() {
    return DType.BOOL;
  }

  /// Returns the value at `index`, which has one number for each dimension: none for a scalar.
  public boolean get(int... index) {
    return values()[shape().flatten(index)];
  }

  /// Returns a copy of the values, in row-major order.
  public boolean[] toArray() {
    return values().clone();
  }

  @Override
  public BoolTensor slice(int index) {
    return sliceOf(this, index);
  }

  @Override
  public BoolTensor reshape(int... dims) {
    return new BoolTensor(values(), Shape.of(dims));
  }

  private boolean[] values() {
    return (boolean[]) data;
  }

  @Override
  double number(int flat) {
    return values()[flat] ? 1 : 0;
  }

  @Override
  String text(int flat) {
    return String.valueOf(values()[flat]);
  }
}
