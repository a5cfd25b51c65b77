package dev.millrace.train;

import dev.millrace.tensor.Shape;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/// Values that flow between layers.
///
/// @param shape the shape of one example
/// @param pending the activation that has yet to be applied. A loss reads the values before it,
///   which is exact where the logarithm of a probability is not.
record Flow(Operand<TFloat32> raw, Shape shape, Activation pending) {
  static Flow of(Operand<TFloat32> values, Shape shape) {
    return new Flow(values, shape, Activation.LINEAR);
  }

  Operand<TFloat32> values(Ops tf) {
    return pending.apply(tf, raw);
  }

  /// Returns the values with one row for each example.
  Flow flat(Ops tf) {
    return shape.rank() == 1
        ? this
        : of(tf.reshape(values(tf), tf.array(-1, shape.size())), Shape.of(shape.size()));
  }
}
