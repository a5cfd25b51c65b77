package dev.millrace.tensor;

import java.nio.IntBuffer;

/// A tensor of int32 values.
public final class IntTensor extends Tensor {
  IntTensor(int[] values, Shape shape) {
    super(values, values.length, shape);
  }

  /// Returns a scalar.
  public static IntTensor scalar(int value) {
    return new IntTensor(new int[] {value}, Shape.SCALAR);
  }

  /// Returns a vector that holds a copy of `values`.
  public static IntTensor of(int... values) {
    return wrap(values.clone());
  }

  /// Returns a tensor that takes `values` over without a copy, so the caller must not change them
  /// again. With no dimensions it is a vector.
  public static IntTensor wrap(int[] values, int... dims) {
    return new IntTensor(values, shapeOrVector(dims, values.length));
  }

  @Override
  public DType dtype() {
    return DType.INT32;
  }

  /// Returns the value at `index`, which has one number for each dimension: none for a scalar.
  public int get(int... index) {
    return values()[shape().flatten(index)];
  }

  /// Returns a copy of the values, in row-major order.
  public int[] toArray() {
    return values().clone();
  }

  /// Returns a read-only view of the values, in row-major order.
  public IntBuffer asBuffer() {
    return IntBuffer.wrap(values()).asReadOnlyBuffer();
  }

  @Override
  public IntTensor slice(int index) {
    return sliceOf(this, index);
  }

  @Override
  public IntTensor reshape(int... dims) {
    return new IntTensor(values(), Shape.of(dims));
  }

  private int[] values() {
    return (int[]) data;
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
