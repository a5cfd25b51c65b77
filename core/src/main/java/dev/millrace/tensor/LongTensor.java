package dev.millrace.tensor;

import java.nio.LongBuffer;

/// A tensor of int64 values.
public final class LongTensor extends Tensor {
  LongTensor(long[] values, Shape shape) {
    super(values, values.length, shape);
  }

  /// Returns a scalar.
  public static LongTensor scalar(long value) {
    return new LongTensor(new long[] {value}, Shape.SCALAR);
  }

  /// Returns a vector that holds a copy of `values`.
  public static LongTensor of(long... values) {
    return wrap(values.clone());
  }

  /// Returns a tensor that takes `values` over without a copy, so the caller must not change them
  /// again. With no dimensions it is a vector.
  public static LongTensor wrap(long[] values, int... dims) {
    return new LongTensor(values, shapeOrVector(dims, values.length));
  }

  @Override
  public DType dtype() {
    return DType.INT64;
  }

  /// Returns the value at `index`, which has one number for each dimension: none for a scalar.
  public long get(int... index) {
    return values()[shape().flatten(index)];
  }

  /// Returns a copy of the values, in row-major order.
  public long[] toArray() {
    return values().clone();
  }

  /// Returns a read-only view of the values, in row-major order.
  public LongBuffer asBuffer() {
    return LongBuffer.wrap(values()).asReadOnlyBuffer();
  }

  @Override
  public LongTensor slice(int index) {
    return sliceOf(this, index);
  }

  @Override
  public LongTensor reshape(int... dims) {
    return new LongTensor(values(), Shape.of(dims));
  }

  private long[] values() {
    return (long[]) data;
  }

  @Override
  double number(int flat) {
    return (double) values()[flat];
  }

  @Override
  String text(int flat) {
    return String.valueOf(values()[flat]);
  }
}
