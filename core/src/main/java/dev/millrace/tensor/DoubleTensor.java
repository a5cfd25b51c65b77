package dev.millrace.tensor;

import java.nio.DoubleBuffer;

/// A tensor of float64 values.
public final class DoubleTensor extends Tensor {
  DoubleTensor(double[] values, Shape shape) {
    super(values, values.length, shape);
  }

  /// Returns a scalar.
  public static DoubleTensor scalar(double value) {
    return new DoubleTensor(new double[] {value}, Shape.SCALAR);
  }

  /// Returns a vector that holds a copy of `values`.
  public static DoubleTensor of(double... values) {
    return wrap(values.clone());
  }

  /// Returns a tensor that takes `values` over without a copy, so the caller must not change them
  /// again. With no dimensions it is a vector.
  public static DoubleTensor wrap(double[] values, int... dims) {
    return new DoubleTensor(values, shapeOrVector(dims, values.length));
  }

  @Override
  public DType dtype() {
    return DType.FLOAT64;
  }

  /// Returns the value at `index`, which has one number for each dimension: none for a scalar.
  public double get(int... index) {
    return values()[shape().flatten(index)];
  }

  /// Returns a copy of the values, in row-major order.
  public double[] toArray() {
    return values().clone();
  }

  /// Returns a read-only view of the values, in row-major order.
  public DoubleBuffer asBuffer() {
    return DoubleBuffer.wrap(values()).asReadOnlyBuffer();
  }

  @Override
  public DoubleTensor slice(int index) {
    return sliceOf(this, index);
  }

  @Override
  public DoubleTensor reshape(int... dims) {
    return new DoubleTensor(values(), Shape.of(dims));
  }

  private double[] values() {
    return (double[]) data;
  }

  @Override
  double number(int flat) {
    return values()[flat];
  }

  @Override
  String text(int flat) {
    return String.valueOf(values()[flat]);
  }
}
