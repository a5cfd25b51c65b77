package dev.millrace.tensor;

import java.nio.ByteBuffer;
import java.util.Objects;

/// A tensor of uint8 values, from 0 to 255.
public final class UInt8Tensor extends Tensor {
  UInt8Tensor(byte[] values, Shape shape) {
    super(values, values.length, shape);
  }

  /// Returns a scalar.
  public static UInt8Tensor scalar(int value) {
    return of(value).reshape();
  }

  /// Returns a vector that holds a copy of `values`.
  public static UInt8Tensor of(int... values) {
    var bytes = new byte[values.length];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) Objects.checkIndex(values[i], 256);
    }
    return wrap(bytes);
  }

  /// Returns a tensor that takes `values` over without a copy, so the caller must not change them
  /// again. With no dimensions it is a vector.
  public static UInt8Tensor wrap(byte[] values, int... dims) {
    return new UInt8Tensor(values, shapeOrVector(dims, values.length));
  }

  @Override
  public DType dtype() {
    return DType.UINT8;
  }

  /// Returns the value at `index`, which has one number for each dimension: none for a scalar.
  public int get(int... index) {
    return Byte.toUnsignedInt(values()[shape().flatten(index)]);
  }

  /// Returns a copy of the values, in row-major order.
  public byte[] toArray() {
    return values().clone();
  }

  /// Returns a read-only view of the values, in row-major order.
  public ByteBuffer asBuffer() {
    return ByteBuffer.wrap(values()).asReadOnlyBuffer();
  }

  @Override
  public UInt8Tensor slice(int index) {
    return sliceOf(this, index);
  }

  @Override
  public UInt8Tensor reshape(int... dims) {
    return new UInt8Tensor(values(), Shape.of(dims));
  }

  private byte[] values() {
    return (byte[]) data;
  }

  @Override
  double number(int flat) {
    return Byte.toUnsignedInt(values()[flat]);
  }

  @Override
  String text(int flat) {
    return String.valueOf(Byte.toUnsignedInt(values()[flat]));
  }
}
