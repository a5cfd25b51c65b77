package dev.millrace.train;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/// The function that a layer applies to its output.
public enum Activation {
  /// None.
  LINEAR,
  /// `max(0, x)`.
  RELU,
  /// The logistic function.
  SIGMOID,
  /// The hyperbolic tangent.
  TANH,
  /// Probabilities along the last dimension.
  SOFTMAX;

  Operand<TFloat32> apply(Ops tf, Operand<TFloat32> x) {
    return switch (this) {
      case LINEAR -> x;
      case RELU -> tf.nn.relu(x);
      case SIGMOID -> tf.math.sigmoid(x);
      case TANH -> tf.math.tanh(x);
      case SOFTMAX -> tf.nn.softmax(x);
    };
  }
}
