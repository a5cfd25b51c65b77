package dev.millrace.train.engine.layers;

import dev.millrace.tensor.Shape;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/// The output of a layer, which is the input of the next.
///
/// @param raw the values before the activation
/// @param shape the shape of one example
/// @param pending the activation that has not been applied yet. A loss reads the raw values, since
///   the logarithm of a probability would lose precision.
public record LayerValues(Operand<TFloat32> raw, Shape shape, ActivationOp pending) {
  public static LayerValues of(Operand<TFloat32> values, Shape shape) {
    return new LayerValues(values, shape, ActivationOp.LINEAR);
  }

  public Operand<TFloat32> values(Ops tf) {
    return pending.apply(tf, raw);
  }

  /// Returns the values with one row for each example.
  public LayerValues flat(Ops tf) {
    return shape.rank() == 1
        ? this
        : of(tf.reshape(values(tf), tf.array(-1, shape.size())), Shape.of(shape.size()));
  }
}
