package dev.millrace.train.engine.inputs;

import dev.millrace.tensor.Shape;
import dev.millrace.train.engine.layers.LayerValues;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TString;

/// Gives a placeholder the type that its encoding has declared.
@SuppressWarnings("unchecked")
final class RawOperands {
  private RawOperands() {}

  static Operand<TString> text(Operand<?> raw) {
    return (Operand<TString>) raw;
  }

  static Operand<TFloat32> floats(Operand<?> raw) {
    return (Operand<TFloat32>) raw;
  }

  static Operand<TFloat64> doubles(Ops tf, Operand<?> raw) {
    return raw.type() == TFloat64.class
        ? (Operand<TFloat64>) raw
        : tf.dtypes.cast(raw, TFloat64.class);
  }

  /// Returns one number for each example as a column of float32, with 0 for NaN.
  static LayerValues column(Ops tf, Operand<TFloat64> values) {
    return LayerValues.of(
        tf.reshape(
            tf.dtypes.cast(
                tf.select(tf.math.isNan(values), tf.constant(0.0), values), TFloat32.class),
            tf.array(-1, 1)),
        Shape.of(1));
  }
}
