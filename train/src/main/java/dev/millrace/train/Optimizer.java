package dev.millrace.train;

import static java.util.Objects.requireNonNull;

import dev.millrace.tensor.FloatTensor;
import java.util.List;
import java.util.stream.Stream;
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
  private final Schedule schedule;
  private final float momentum;
  private final float weightDecay;
  private final float largestNorm;
  private final float largestValue;

  private Optimizer(
      boolean adam,
      Schedule schedule,
      double momentum,
      double weightDecay,
      double largestNorm,
      double largestValue) {
    this.adam = adam;
    this.schedule = schedule;
    this.momentum = (float) momentum;
    this.weightDecay = (float) weightDecay;
    this.largestNorm = (float) largestNorm;
    this.largestValue = (float) largestValue;
  }

  static void requirePositive(double value, String what) {
    if (!(value > 0 && Double.isFinite(value))) {
      throw new IllegalArgumentException(what + " must be above 0, but is " + value);
    }
  }

  /// Returns Adam with a learning rate of 0.001.
  public static Optimizer adam() {
    return adam(0.001);
  }

  /// Returns Adam.
  public static Optimizer adam(double learningRate) {
    return new Optimizer(true, Schedule.constant(learningRate), 0, 0, 0, 0);
  }

  /// Returns Adam that first shrinks each weight by `weightDecay` times the learning rate.
  public static Optimizer adamW(double learningRate, double weightDecay) {
    requirePositive(weightDecay, "the weight decay");
    return new Optimizer(true, Schedule.constant(learningRate), 0, weightDecay, 0, 0);
  }

  /// Returns plain gradient descent.
  public static Optimizer sgd(double learningRate) {
    return sgd(learningRate, 0);
  }

  /// Returns gradient descent with a `momentum` from 0 to below 1.
  public static Optimizer sgd(double learningRate, double momentum) {
    if (!(momentum >= 0 && momentum < 1)) {
      throw new IllegalArgumentException(
          "the momentum must be from 0 to below 1, but is " + momentum);
    }
    return new Optimizer(false, Schedule.constant(learningRate), momentum, 0, 0, 0);
  }

  /// Takes the learning rate from `rates`.
  public Optimizer withSchedule(Schedule rates) {
    return new Optimizer(
        adam, requireNonNull(rates), momentum, weightDecay, largestNorm, largestValue);
  }

  /// Scales the global batch's gradients down so that the norm of all together is at most `norm`,
  /// as Keras' `global_clipnorm` does.
  public Optimizer withClipNorm(double norm) {
    requirePositive(norm, "the norm");
    return new Optimizer(adam, schedule, momentum, weightDecay, norm, largestValue);
  }

  /// Keeps each value of the global batch's gradients within `value` of 0.
  public Optimizer withClipValue(double value) {
    requirePositive(value, "the value");
    return new Optimizer(adam, schedule, momentum, weightDecay, largestNorm, value);
  }

  /// Returns how many variables of each weight's shape the optimizer keeps.
  int slots() {
    return adam ? 2 : momentum > 0 ? 1 : 0;
  }

  /// Returns, for step number `step` from 1, its size with Adam's bias correction, and the factor
  /// by which weights decay.
  FloatTensor rates(long step) {
    double rate = schedule.at(step - 1);
    double size =
        adam
            ? rate
                * Math.sqrt(1 - StrictMath.pow(BETA2, (double) step))
                / (1 - StrictMath.pow(BETA1, (double) step))
            : rate;
    return FloatTensor.of((float) size, (float) (rate * weightDecay));
  }

  List<Operand<TFloat32>> clip(Ops tf, List<Operand<TFloat32>> gradients) {
    Stream<Operand<TFloat32>> each = gradients.stream();
    if (largestNorm > 0) {
      Operand<TFloat32> halfSquare =
          tf.math.addN(gradients.stream().<Operand<TFloat32>>map(tf.nn::l2Loss).toList());
      Operand<TFloat32> most = tf.constant(largestNorm);
      Operand<TFloat32> factor =
          tf.math.div(
              most, tf.math.maximum(most, tf.math.sqrt(tf.math.add(halfSquare, halfSquare))));
      each = each.map(gradient -> tf.math.mul(gradient, factor));
    }
    return largestValue == 0
        ? each.toList()
        : each.<Operand<TFloat32>>map(gradient ->
                tf.clipByValue(gradient, tf.constant(-largestValue), tf.constant(largestValue)))
            .toList();
  }

  Op update(
      Ops tf,
      Operand<TFloat32> weight,
      List<? extends Operand<TFloat32>> slots,
      Operand<TFloat32> gradient,
      List<? extends Operand<TFloat32>> rates) {
    Operand<TFloat32> size = rates.get(0);
    if (!adam && momentum == 0) {
      return tf.train.applyGradientDescent(weight, size, gradient);
    }
    if (!adam) {
      // As in Keras, the velocity holds the learning rates that its gradients met.
      return tf.train.applyMomentum(
          weight,
          slots.get(0),
          tf.constant(1f),
          tf.math.mul(gradient, size),
          tf.constant(momentum));
    }
    Operand<TFloat32> decayed =
        weightDecay == 0 ? weight : tf.assignSub(weight, tf.math.mul(weight, rates.get(1)));
    // Powers of zero switch the op's own bias correction off.
    Operand<TFloat32> zero = tf.constant(0f);
    return tf.train.applyAdam(
        decayed,
        slots.get(0),
        slots.get(1),
        zero,
        zero,
        size,
        tf.constant((float) BETA1),
        tf.constant((float) BETA2),
        tf.constant(EPSILON),
        gradient);
  }

  @Override
  public String toString() {
    return (adam ? "adam(" : "sgd(")
        + schedule
        + (momentum > 0 ? ", momentum " + momentum : "")
        + (weightDecay > 0 ? ", decay " + weightDecay : "")
        + (largestNorm > 0 ? ", norm " + largestNorm : "")
        + (largestValue > 0 ? ", value " + largestValue : "")
        + ")";
  }
}
