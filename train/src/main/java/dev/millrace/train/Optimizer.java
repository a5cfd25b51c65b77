package dev.millrace.train;

import java.util.List;
import org.tensorflow.Operand;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/// How weights follow their gradients. It is an immutable description, with Keras' defaults.
public final class Optimizer {
  private static final double BETA1 = 0.9;
  private static final double BETA2 = 0.999;
  private static final float EPSILON = 1e-7f;

  private final boolean adam;
  private final double learningRate;

  private Optimizer(boolean adam, double learningRate) {
    if (!(learningRate > 0 && Double.isFinite(learningRate))) {
      throw new IllegalArgumentException(
          "the learning rate must be above 0, but is " + learningRate);
    }
    this.adam = adam;
    this.learningRate = learningRate;
  }

  /// Returns Adam with a learning rate of 0.001.
  public static Optimizer adam() {
    return adam(0.001);
  }

  /// Returns Adam.
  public static Optimizer adam(double learningRate) {
    return new Optimizer(true, learningRate);
  }

  /// Returns plain gradient descent.
  public static Optimizer sgd(double learningRate) {
    return new Optimizer(false, learningRate);
  }

  /// Returns how many variables of each weight's shape the optimizer keeps.
  int slots() {
    return adam ? 2 : 0;
  }

  /// Returns the size of step number `step`, from 1, with Adam's bias correction.
  float stepSize(long step) {
    return (float)
        (adam
            ? learningRate
                * Math.sqrt(1 - StrictMath.pow(BETA2, (double) step))
                / (1 - StrictMath.pow(BETA1, (double) step))
            : learningRate);
  }

  Op update(
      Ops tf,
      Operand<TFloat32> weight,
      List<? extends Operand<TFloat32>> slots,
      Operand<TFloat32> gradient,
      Operand<TFloat32> stepSize) {
    if (!adam) {
      return tf.train.applyGradientDescent(weight, stepSize, gradient);
    }
    // Powers of zero switch the op's own bias correction off.
    Operand<TFloat32> zero = tf.constant(0f);
    return tf.train.applyAdam(
        weight,
        slots.get(0),
        slots.get(1),
        zero,
        zero,
        stepSize,
        tf.constant((float) BETA1),
        tf.constant((float) BETA2),
        tf.constant(EPSILON),
        gradient);
  }

  @Override
  public String toString() {
    return (adam ? "adam(" : "sgd(") + learningRate + ")";
  }
}
