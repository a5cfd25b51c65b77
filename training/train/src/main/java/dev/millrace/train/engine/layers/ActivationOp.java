package dev.millrace.train.engine.layers;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/// The op of each activation. The constants' names are part of the layers' identifiers.
public enum ActivationOp {
  LINEAR,
  RELU,
  SIGMOID,
  TANH,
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
