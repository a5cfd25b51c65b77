package dev.millrace.tensor;

import java.nio.FloatBuffer;
import java.util.function.DoubleUnaryOperator;

/// A tensor of float32 values.
public final class FloatTensor extends Tensor {
  FloatTensor(float[] values, Shape shape) {
    super(values, values.length, shape);
  }

  /// Returns a scalar.
  public static FloatTensor scalar(float value) {
    return new FloatTensor(new float[] {value}, Shape.SCALAR);
  }

  /// Returns a vector that holds a copy of `values`.
  public static FloatTensor of(float... values) {
    return wrap(values.clone());
  }

  /// Returns a tensor that takes `values` over without a copy, so the caller must not change them
  /// again. With no dimensions it is a vector.
  public static FloatTensor wrap(float[] values, int... dims) {
    return new FloatTensor(values, shapeOrVector(dims, values.length));
  }

  @Override
  public DType dtype() {
    return DType.FLOAT32;
  }

  /// Returns the value at `index`, which has one number for each dimension: none for a scalar.
  public float get(int... index) {
    return values()[shape().flatten(index)];
  }

  /// Returns a copy of the values, in row-major order.
  public float[] toArray() {
    return values().clone();
  }

  /// Returns a read-only view of the values, in row-major order.
  public FloatBuffer asBuffer() {
    return FloatBuffer.wrap(values()).asReadOnlyBuffer();
  }

  /// Returns the place in row-major order of the first largest value: of a classifier's output for
  /// one example, the class.
  ///
  /// @throws IllegalStateException if there are no values, or one is NaN
  public int argmax() {
    float[] values = values();
    int best = 0;
    for (int i = 0; i < values.length; i++) {
      if (Float.isNaN(values[i])) {
        throw new IllegalStateException("value " + i + " is NaN, so none is the largest");
      }
      best = values[i] > values[best] ? i : best;
    }
    if (values.length == 0) {
      throw new IllegalStateException("the tensor has no values");
    }
    return best;
  }

  /// Returns a tensor of the same shape, with `function` applied to each value.
  public FloatTensor map(DoubleUnaryOperator function) {
    float[] mapped = toArray();
    for (int i = 0; i < mapped.length; i++) {
      mapped[i] = (float) function.applyAsDouble(mapped[i]);
    }
    return new FloatTensor(mapped, shape());
  }

  @Override
  public FloatTensor slice(int index) {
    return sliceOf(this, index);
  }

  @Override
  public FloatTensor reshape(int... dims) {
    return new FloatTensor(values(), Shape.of(dims));
  }

  private float[] values() {
    return (float[]) data;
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
