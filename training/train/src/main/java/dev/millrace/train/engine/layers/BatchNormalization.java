package dev.millrace.train.engine.layers;

import dev.millrace.tensor.Shape;
import java.util.List;
import org.tensorflow.Operand;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/// Batch normalisation over the last dimension, with the statistics of the global batch.
record BatchNormalization(ForwardPass forward, int channels) {
  private static final float MOMENTUM = 0.99f;
  private static final float EPSILON = 1e-3f;

  LayerValues build(LayerValues in) {
    Ops tf = forward.tf();
    int weightsBefore = forward.weights().size();
    Shape shape = Shape.of(channels);
    Operand<TFloat32> gamma = forward.weight(shape, 1, 0, true);
    Operand<TFloat32> beta = forward.weight(shape, 0, 0, true);
    Operand<TFloat32> mean = forward.weight(shape, 0, 0, false);
    Operand<TFloat32> variance = forward.weight(shape, 1, 0, false);
    Operand<TFloat32> x = forward.batched(in.values(tf), shape);
    ForwardPass.Training training = forward.training();
    Operand<TFloat32> normal =
        training == null
            ? tf.math.mul(tf.math.sub(x, mean), inverseDeviation(variance))
            : byBatch(x, training.presence(), mean, variance, weightsBefore);
    return LayerValues.of(
        forward.batched(tf.nn.biasAdd(tf.math.mul(normal, gamma), beta), in.shape()), in.shape());
  }

  private Operand<TFloat32> inverseDeviation(Operand<TFloat32> variance) {
    return forward.tf().math.rsqrt(forward.tf().math.add(variance, forward.tf().constant(EPSILON)));
  }

  private Operand<TFloat32> columnSums(Operand<TFloat32> matrix) {
    return forward.tf().sum(matrix, forward.tf().constant(0));
  }

  private Operand<TFloat32> part(Operand<TFloat32> vector, int from, int length) {
    return forward.tf().slice(vector, forward.tf().array(from), forward.tf().array(length));
  }

  private Operand<TFloat32> byBatch(
      Operand<TFloat32> x,
      Operand<TFloat32> presence,
      Operand<TFloat32> movingMean,
      Operand<TFloat32> movingVariance,
      int weightsBefore) {
    Ops tf = forward.tf();
    Operand<TFloat32> rows = part(tf.dtypes.cast(tf.shape(x), TFloat32.class), 0, 1);
    Operand<TFloat32> first =
        forward.sumOverReplicas(
            tf.math.mul(tf.concat(List.of(columnSums(x), rows), tf.constant(0)), presence),
            channels + 1);
    Operand<TFloat32> count = part(first, channels, 1);
    Operand<TFloat32> mean = tf.math.div(part(first, 0, channels), count);
    // A second sum, since float32 cannot take the variance from raw squares.
    Operand<TFloat32> centred = tf.math.sub(x, mean);
    Operand<TFloat32> variance =
        tf.math.div(
            forward.sumOverReplicas(
                tf.math.mul(columnSums(tf.math.square(centred)), presence), channels),
            count);
    Operand<TFloat32> inverse = inverseDeviation(variance);
    Operand<TFloat32> normal = tf.stopGradient(tf.math.mul(centred, inverse));
    forward.addManualGradient(
        new ForwardPass.ManualGradient(
            x,
            normal,
            weightsBefore,
            gradient -> {
              Operand<TFloat32> both =
                  tf.concat(
                      List.of(columnSums(gradient), columnSums(tf.math.mul(gradient, normal))),
                      tf.constant(0));
              Operand<TFloat32> means =
                  tf.math.div(forward.sumOverReplicas(both, 2 * channels), count);
              Operand<TFloat32> shared =
                  tf.math.add(
                      part(means, 0, channels),
                      tf.math.mul(normal, part(means, channels, channels)));
              return tf.math.mul(tf.math.sub(gradient, shared), tf.math.mul(inverse, presence));
            }));
    forward.addUpdate(later -> follow(later, movingMean, mean));
    forward.addUpdate(later -> follow(later, movingVariance, variance));
    return normal;
  }

  private static Op follow(Ops tf, Operand<TFloat32> moving, Operand<TFloat32> now) {
    return tf.assignSub(moving, tf.math.mul(tf.math.sub(moving, now), tf.constant(1 - MOMENTUM)));
  }
}
