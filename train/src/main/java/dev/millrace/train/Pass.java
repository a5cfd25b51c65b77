package dev.millrace.train;

import dev.millrace.tensor.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.tensorflow.Graph;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.Placeholder;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt64;

/// One replica's part of the step's graph: a forward pass to predict and evaluate with and, on the
/// same weights, a forward and a backward pass to train with.
final class Pass {
  /// The names of what is fed and fetched. `key` and `places` are read only if `random`.
  record Names(
      List<String> inputs,
      String labels,
      String weights,
      String presence,
      boolean random,
      String key,
      String places,
      String prediction,
      String evaluation) {}

  final Builder builder;
  final Names names;
  final Shape output;

  /// The gradients of the trainable weights, already divided by the size of the global batch.
  final List<Operand<TFloat32>> gradients;

  /// The sums of the loss and of the hits.
  final Operand<TFloat32> totals;

  private final Graph graph;
  private final String prefix;

  Pass(Graph graph, String prefix, Compiled model, Inputs inputs, Operand<TFloat32> scale) {
    this.graph = graph;
    this.prefix = prefix;
    Ops tf = Ops.create(graph).withSubScope(prefix);
    Operand<TFloat32> labels = tf.placeholder(TFloat32.class, shape(-1, -1));
    Operand<TFloat32> weights = tf.placeholder(TFloat32.class, shape(-1));
    var training =
        new Builder.Training(
            tf.placeholder(TInt64.class, shape()),
            tf.placeholder(TInt64.class, shape(-1)),
            tf.placeholder(TFloat32.class, shape()));
    Inputs.Encoded encoded = inputs.encode(tf);

    builder = new Builder(tf, training, List.of());
    Objective objective =
        Objective.of(tf, model.loss(), model.stack().build(builder, encoded.flow()), labels);
    if (builder.weights.isEmpty()) {
      throw new IllegalArgumentException("the model has no weights to train");
    }
    totals = objective.totals(tf, weights, training.presence());
    gradients =
        backward(
            objective.at(),
            tf.math.mul(
                objective.gradient(), tf.reshape(tf.math.mul(weights, scale), tf.array(-1, 1))));

    Flow inferred = model.stack().build(new Builder(tf, null, builder.weights), encoded.flow());
    output = inferred.shape();
    names =
        new Names(
            encoded.placeholders().stream().map(Feeds::nameOf).toList(),
            Feeds.nameOf(labels),
            Feeds.nameOf(weights),
            Feeds.nameOf(training.presence()),
            builder.isRandom(),
            Feeds.nameOf(training.key()),
            Feeds.nameOf(training.places()),
            Feeds.nameOf(tf.identity(inferred.values(tf))),
            Feeds.nameOf(
                Objective.of(tf, model.loss(), inferred, labels)
                    .totals(tf, weights, training.presence())));
  }

  static Placeholder.Options shape(long... dims) {
    return Placeholder.shape(org.tensorflow.ndarray.Shape.of(dims));
  }

  /// Goes back from the loss one stretch at a time, from cut to cut.
  private List<Operand<TFloat32>> backward(Operand<TFloat32> top, Operand<TFloat32> topGradient) {
    var all = new ArrayList<Operand<TFloat32>>();
    Operand<TFloat32> at = top;
    Operand<TFloat32> gradient = topGradient;
    int end = builder.weights.size();
    for (int c = builder.cuts.size() - 1; end > 0; c--) {
      Builder.Cut cut = c < 0 ? null : builder.cuts.get(c);
      int start = cut == null ? 0 : cut.weightsBefore();
      var wanted = new ArrayList<Output<?>>();
      builder.weights.subList(start, end).stream()
          .filter(Builder.Weight::trainable)
          .forEach(weight -> wanted.add(weight.variable().asOutput()));
      int count = wanted.size();
      if (cut != null && start > 0) {
        wanted.add(cut.after().asOutput());
      }
      List<Operand<TFloat32>> found = gradientsOf(at, gradient, wanted, c + 1);
      all.addAll(0, found.subList(0, count));
      if (cut != null && start > 0) {
        at = cut.before();
        gradient = cut.backward().apply(found.getLast());
      }
      end = start;
    }
    return all;
  }

  @SuppressWarnings("unchecked") // The gradient of a float is a float.
  private List<Operand<TFloat32>> gradientsOf(
      Operand<TFloat32> at, Operand<TFloat32> gradient, List<Output<?>> wanted, int stretch) {
    Output<?>[] found =
        graph.addGradients(
            prefix + "/gradients_" + stretch,
            new Output<?>[] {at.asOutput()},
            wanted.toArray(Output<?>[]::new),
            new Output<?>[] {gradient.asOutput()});
    return Arrays.stream(found).<Operand<TFloat32>>map(each -> (Output<TFloat32>) each).toList();
  }
}
