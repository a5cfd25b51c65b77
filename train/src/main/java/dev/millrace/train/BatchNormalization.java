package dev.millrace.train;

import dev.millrace.tensor.Shape;
import java.util.List;
import org.tensorflow.Operand;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/// Batch normalisation over the last dimension, with the statistics of the global batch.
record BatchNormalization(Builder builder, int channels) {
  private static final float MOMENTUM = 0.99f;
  private static final float EPSILON = 1e-3f;

  Flow build(Flow in) {
    Ops tf = builder.tf;
    int weightsBefore = builder.weights.size();
    Shape shape = Shape.of(channels);
    Operand<TFloat32> gamma = builder.weight(shape, 1, 0, true);
    Operand<TFloat32> beta = builder.weight(shape, 0, 0, true);
    Operand<TFloat32> mean = builder.weight(shape, 0, 0, false);
    Operand<TFloat32> variance = builder.weight(shape, 1, 0, false);
    Operand<TFloat32> x = builder.batched(in.values(tf), shape);
    Operand<TFloat32> normal =
        builder.training == null
            ? tf.math.mul(tf.math.sub(x, mean), inverseDeviation(variance))
            : byBatch(x, builder.training.presence(), mean, variance, weightsBefore);
    return Flow.of(
        builder.batched(tf.nn.biasAdd(tf.math.mul(normal, gamma), beta), in.shape()), in.shape());
  }

  private Operand<TFloat32> inverseDeviation(Operand<TFloat32> variance) {
    return builder.tf.math.rsqrt(builder.tf.math.add(variance, builder.tf.constant(EPSILON)));
  }

  private Operand<TFloat32> columnSums(Operand<TFloat32> matrix) {
    return builder.tf.sum(matrix, builder.tf.constant(0));
  }

  private Operand<TFloat32> part(Operand<TFloat32> vector, int from, int length) {
    return builder.tf.slice(vector, builder.tf.array(from), builder.tf.array(length));
  }

  private Operand<TFloat32> byBatch(
      Operand<TFloat32> x,
      Operand<TFloat32> presence,
      Operand<TFloat32> movingMean,
      Operand<TFloat32> movingVariance,
      int weightsBefore) {
    Ops tf = builder.tf;
    Operand<TFloat32> rows = part(tf.dtypes.cast(tf.shape(x), TFloat32.class), 0, 1);
    Operand<TFloat32> first =
        builder.sumOverReplicas(
            tf.math.mul(tf.concat(List.of(columnSums(x), rows), tf.constant(0)), presence),
            channels + 1);
    Operand<TFloat32> count = part(first, channels, 1);
    Operand<TFloat32> mean = tf.math.div(part(first, 0, channels), count);
    // A second sum, since float32 cannot take the variance from raw squares.
    Operand<TFloat32> centred = tf.math.sub(x, mean);
    Operand<TFloat32> variance =
        tf.math.div(
            builder.sumOverReplicas(
                tf.math.mul(columnSums(tf.math.square(centred)), presence), channels),
            count);
    Operand<TFloat32> inverse = inverseDeviation(variance);
    Operand<TFloat32> normal = tf.stopGradient(tf.math.mul(centred, inverse));
    builder.cuts.add(
        new Builder.Cut(
            x,
            normal,
            weightsBefore,
            gradient -> {
              Operand<TFloat32> both =
                  tf.concat(
                      List.of(columnSums(gradient), columnSums(tf.math.mul(gradient, normal))),
                      tf.constant(0));
              Operand<TFloat32> means =
                  tf.math.div(builder.sumOverReplicas(both, 2 * channels), count);
              Operand<TFloat32> shared =
                  tf.math.add(
                      part(means, 0, channels),
                      tf.math.mul(normal, part(means, channels, channels)));
              return tf.math.mul(tf.math.sub(gradient, shared), tf.math.mul(inverse, presence));
            }));
    builder.updates.add(later -> follow(later, movingMean, mean));
    builder.updates.add(later -> follow(later, movingVariance, variance));
    return normal;
  }

  private static Op follow(Ops tf, Operand<TFloat32> moving, Operand<TFloat32> now) {
    return tf.assignSub(moving, tf.math.mul(tf.math.sub(moving, now), tf.constant(1 - MOMENTUM)));
  }
}
