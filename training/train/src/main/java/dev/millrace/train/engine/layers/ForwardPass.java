package dev.millrace.train.engine.layers;

import dev.millrace.tensor.Shape;
import dev.millrace.train.tensorflow.SessionRun;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.Placeholder;
import org.tensorflow.op.core.Variable;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TInt64;

/// One replica's forward pass while the layers add their ops to it. It collects what the rest of
/// the training step needs: the weights, the sums over replicas, and gradients that are written by
/// hand.
public final class ForwardPass {
  /// A weight that starts uniform within `bound` of `centre`.
  public record Weight(
      Variable<TFloat32> variable, Shape shape, double centre, double bound, boolean trainable) {}

  /// What a training pass is fed beside its features.
  ///
  /// @param key the step's random key
  /// @param places each row's place in the global batch
  /// @param presence 1, or 0 for a replica whose one row only stands in for an empty share
  public record Training(Operand<TInt64> key, Operand<TInt64> places, Operand<TFloat32> presence) {}

  /// A vector that is summed over all replicas. `total` is a placeholder, which the step's graph
  /// replaces with the sum.
  public record Sum(Operand<TFloat32> own, Operand<TFloat32> total, int length) {}

  /// A stretch of the forward pass, from `before` to `after`, whose gradient is written by hand.
  /// Either it needs a sum over the replicas, or it is faster that way.
  ///
  /// @param weightsBefore how many weights come before it
  /// @param backward gives the gradient at `before` from that at `after`
  public record ManualGradient(
      Operand<TFloat32> before,
      Operand<TFloat32> after,
      int weightsBefore,
      UnaryOperator<Operand<TFloat32>> backward) {}

  private final Ops tf;
  private final @Nullable Training training;
  private final List<Weight> weights;
  private final List<Sum> sums = new ArrayList<>();
  private final List<ManualGradient> manualGradients = new ArrayList<>();
  private final List<Function<Ops, Op>> updates = new ArrayList<>();

  /// What embeddings add to the model's outputs.
  @Nullable Operand<TFloat32> direct;

  /// The length of this batch's sequences, from the input to the pooling, if that may vary.
  @Nullable Operand<TInt32> steps;

  /// For each example and step, 0 if that is padding and else 1.
  @Nullable Operand<TFloat32> stepMask;

  private int used;
  private int randomLayers;

  /// Starts a pass that reuses `weights` in order, and makes new ones when those run out.
  /// `training` is null for a pass that only predicts.
  public ForwardPass(Ops tf, @Nullable Training training, List<Weight> weights) {
    this.tf = tf;
    this.training = training;
    this.weights = new ArrayList<>(weights);
  }

  /// Says what comes with the first layer's `input`.
  ///
  /// @param anySteps whether the length of its sequences may vary
  public ForwardPass from(
      LayerValues input, @Nullable Operand<TFloat32> directToOutputs, boolean anySteps) {
    direct = directToOutputs;
    steps = anySteps ? tf.gather(tf.shape(input.raw()), tf.constant(1), tf.constant(0)) : null;
    return this;
  }

  Operand<TFloat32> weight(Shape shape, double bound) {
    return weight(shape, 0, bound, true);
  }

  /// Weights are reference variables, since the SavedModel exporter silently drops resource ones.
  Operand<TFloat32> weight(Shape shape, double centre, double bound, boolean trainable) {
    if (used == weights.size()) {
      weights.add(
          new Weight(
              tf.variable(SessionRun.shapeOf(shape), TFloat32.class),
              shape,
              centre,
              bound,
              trainable));
    }
    return weights.get(used++).variable();
  }

  Operand<TFloat32> sumOverReplicas(Operand<TFloat32> vector, int length) {
    Operand<TFloat32> total =
        tf.placeholder(TFloat32.class, Placeholder.shape(org.tensorflow.ndarray.Shape.of(length)));
    sums.add(new Sum(vector, total, length));
    return total;
  }

  /// Returns dropout's factors for this replica's rows, or null outside training. They depend on
  /// the seed, the step, the layer and the row of the global batch, and so not on the number of
  /// replicas.
  @Nullable Operand<TFloat32> mask(Shape shape, double rate) {
    if (training == null) {
      return null;
    }
    Operand<TInt64> seed = tf.stack(List.of(training.key, tf.constant((long) randomLayers++)));
    Operand<TInt64> rows = tf.math.add(tf.max(training.places, tf.constant(0)), tf.constant(1L));
    Operand<TFloat32> upToHere =
        tf.random.statelessRandomUniform(
            tf.stack(List.of(rows, tf.constant((long) shape.size()))), seed, TFloat32.class);
    Operand<TFloat32> own = tf.gather(upToHere, training.places, tf.constant(0));
    Operand<TFloat32> kept =
        tf.dtypes.cast(tf.math.greaterEqual(own, tf.constant((float) rate)), TFloat32.class);
    return tf.stopGradient(batched(tf.math.div(kept, tf.constant(1 - (float) rate)), shape));
  }

  /// Returns `values` as any number of examples of `shape`.
  Operand<TFloat32> batched(Operand<TFloat32> values, Shape shape) {
    if (steps != null) {
      return tf.reshape(
          values,
          tf.concat(
              List.of(
                  tf.stack(List.of(tf.constant(-1), steps)), tf.constant(shape.tail().toArray())),
              tf.constant(0)));
    }
    return tf.reshape(
        values,
        tf.constant(IntStream.concat(IntStream.of(-1), IntStream.of(shape.toArray())).toArray()));
  }

  public boolean isRandom() {
    return randomLayers > 0;
  }

  public Ops tf() {
    return tf;
  }

  @Nullable Training training() {
    return training;
  }

  public List<Weight> weights() {
    return Collections.unmodifiableList(weights);
  }

  public List<Sum> sums() {
    return Collections.unmodifiableList(sums);
  }

  public List<ManualGradient> manualGradients() {
    return Collections.unmodifiableList(manualGradients);
  }

  void addManualGradient(ManualGradient gradient) {
    manualGradients.add(gradient);
  }

  /// Returns the changes to weights that are not trained, such as moving averages. The step makes
  /// them along with its other updates.
  public List<Function<Ops, Op>> updates() {
    return Collections.unmodifiableList(updates);
  }

  void addUpdate(Function<Ops, Op> update) {
    updates.add(update);
  }
}
