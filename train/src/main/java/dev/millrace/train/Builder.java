package dev.millrace.train;

import dev.millrace.tensor.Shape;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.Variable;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt64;

/// Builds one copy of a model's forward pass, and keeps its weights.
final class Builder {
  /// A weight, and the bound of the uniform distribution that it starts from.
  record Weight(Variable<TFloat32> variable, Shape shape, double bound) {}

  final Ops tf;
  final List<Weight> weights = new ArrayList<>();

  /// The step's random key, the first row of this replica's share, its end, and 1 while training.
  /// An exported model has none.
  private final @Nullable Operand<TInt64> randomness;

  private int randomLayers;

  Builder(Ops tf, @Nullable Operand<TInt64> randomness) {
    this.tf = tf;
    this.randomness = randomness;
  }

  /// Returns a new weight. It is a reference variable, since the SavedModel exporter silently drops
  /// resource variables.
  Operand<TFloat32> weight(Shape shape, double bound) {
    Variable<TFloat32> variable = tf.variable(Feeds.shapeOf(shape), TFloat32.class);
    weights.add(new Weight(variable, shape, bound));
    return variable;
  }

  /// Returns dropout's factors for this replica's rows, or null in an exported model. They depend
  /// on the seed, the step, the layer and the row of the global batch, and so not on the number of
  /// replicas. Outside training they are all 1.
  @Nullable Operand<TFloat32> mask(Shape shape, double rate) {
    if (randomness == null) {
      return null;
    }

    Operand<TInt64> seed =
        tf.stack(List.of(part(randomness, 0), tf.constant((long) randomLayers++)));
    Operand<TInt64> rows = tf.stack(List.of(part(randomness, 2), tf.constant((long) shape.size())));
    Operand<TFloat32> upToHere = tf.random.statelessRandomUniform(rows, seed, TFloat32.class);
    Operand<TFloat32> own =
        tf.slice(
            upToHere, tf.stack(List.of(part(randomness, 1), tf.constant(0L))), tf.array(-1L, -1L));
    int[] dims = shape.prepend(1).toArray();
    dims[0] = -1;
    Operand<TFloat32> share =
        tf.math.mul(tf.dtypes.cast(part(randomness, 3), TFloat32.class), tf.constant((float) rate));
    Operand<TFloat32> kept = tf.dtypes.cast(tf.math.greaterEqual(own, share), TFloat32.class);
    return tf.stopGradient(
        tf.reshape(tf.math.div(kept, tf.math.sub(tf.constant(1f), share)), tf.constant(dims)));
  }

  boolean isRandom() {
    return randomLayers > 0;
  }

  private Operand<TInt64> part(Operand<TInt64> vector, int index) {
    return tf.gather(vector, tf.constant(index), tf.constant(0));
  }
}
