package dev.millrace.train;

import dev.millrace.train.engine.layers.ActivationOp;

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

  ActivationOp op() {
    return ActivationOp.valueOf(name());
  }
}
