package dev.millrace.tensor;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.millrace.error.DataException;
import java.nio.ByteBuffer;

/// Reads little-endian bytes as a tensor.
final class RawValues {
  private RawValues() {}

  static <T extends Tensor> T decode(byte[] bytes, Feature<T> feature) {
    int width =
        switch (feature.dtype()) {
          case UINT8, BOOL -> 1;
          case FLOAT32, INT32 -> 4;
          case FLOAT64, INT64 -> 8;
          case BYTES -> throw new IllegalArgumentException("decodeRaw gives numbers, not bytes");
        };
    long unit = (long) width * feature.shape().size();
    boolean variable = feature.isVariableLength();
    if (variable ? unit == 0 || bytes.length % unit != 0 : bytes.length != unit) {
      throw new DataException(
          feature
              + " takes "
              + (variable ? "a multiple of " : "")
              + unit
              + " bytes, but there are "
              + bytes.length);
    }
    Shape shape = variable ? feature.shape().prepend((int) (bytes.length / unit)) : feature.shape();
    ByteBuffer source = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
    Object array = feature.dtype().newArray(shape.size());
    switch (array) {
      case float[] values -> source.asFloatBuffer().get(values);
      case double[] values -> source.asDoubleBuffer().get(values);
      case int[] values -> source.asIntBuffer().get(values);
      case long[] values -> source.asLongBuffer().get(values);
      case boolean[] values -> {
        for (int i = 0; i < values.length; i++) {
          values[i] = bytes[i] != 0;
        }
      }
      default -> source.get((byte[]) array);
    }
    return feature.cast(feature.dtype().wrap(array, shape));
  }
}
