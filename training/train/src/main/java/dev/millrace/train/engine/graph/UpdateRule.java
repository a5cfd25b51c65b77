package dev.millrace.train.engine.graph;

import dev.millrace.tensor.FloatTensor;
import java.util.List;
import java.util.function.LongToDoubleFunction;
import java.util.stream.Stream;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/// An optimizer's settings, and the ops that update a weight. `Optimizer` documents the settings.
///
/// @param scheduleId identifies `learningRate`, which gives the rate after a number of steps
public record UpdateRule(
    boolean adam,
    String scheduleId,
    LongToDoubleFunction learningRate,
    float momentum,
    float weightDecay,
    float largestNorm,
    float largestValue) {
  private static final double BETA1 = 0.9;
  private static final double BETA2 = 0.999;
  private static final float EPSILON = 1e-7f;

  /// The values that are fed in each step. See [#rates].
  record Rates(Operand<TFloat32> stepSize, Operand<TFloat32> decayFactor) {
    static Rates of(Ops tf, Operand<TFloat32> fed) {
      List<Output<TFloat32>> both = tf.unstack(fed, 2L).output();
      return new Rates(both.getFirst(), both.getLast());
    }
  }

  /// Returns how many variables of each weight's shape the optimizer keeps.
  int slots() {
    return adam ? 2 : momentum > 0 ? 1 : 0;
  }

  /// Returns, for step number `step` from 1, its size with Adam's bias correction, and the factor
  /// by which weights decay.
  FloatTensor rates(long step) {
    double rate = learningRate.applyAsDouble(step - 1);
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
      Rates rates) {
    Operand<TFloat32> size = rates.stepSize();
    if (!adam && momentum == 0) {
      return tf.train.applyGradientDescent(weight, size, gradient);
    }
    if (!adam) {
      // As in Keras, each gradient is multiplied by its own step's learning rate before it joins
      // the velocity.
      return tf.train.applyMomentum(
          weight,
          slots.getFirst(),
          tf.constant(1f),
          tf.math.mul(gradient, size),
          tf.constant(momentum));
    }
    Operand<TFloat32> decayed =
        weightDecay == 0 ? weight : tf.assignSub(weight, tf.math.mul(weight, rates.decayFactor()));
    // Powers of zero switch the op's own bias correction off.
    Operand<TFloat32> zero = tf.constant(0f);
    return tf.train.applyAdam(
        decayed,
        slots.getFirst(),
        slots.getLast(),
        zero,
        zero,
        size,
        tf.constant((float) BETA1),
        tf.constant((float) BETA2),
        tf.constant(EPSILON),
        gradient);
  }

  /// Identifies the optimizer. Checkpoints store this text, so it must never change.
  public String id() {
    return (adam ? "adam(" : "sgd(")
        + scheduleId
        + (momentum > 0 ? ", momentum " + momentum : "")
        + (weightDecay > 0 ? ", decay " + weightDecay : "")
        + (largestNorm > 0 ? ", norm " + largestNorm : "")
        + (largestValue > 0 ? ", value " + largestValue : "")
        + ")";
  }
}
