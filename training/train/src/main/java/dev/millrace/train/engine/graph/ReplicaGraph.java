package dev.millrace.train.engine.graph;

import dev.millrace.tensor.Shape;
import dev.millrace.train.engine.inputs.ModelInputs;
import dev.millrace.train.engine.layers.ForwardPass;
import dev.millrace.train.engine.layers.LayerValues;
import dev.millrace.train.tensorflow.SessionRun;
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
final class ReplicaGraph {
  /// The names of what is fed and fetched. `key` and `places` are read only if `random`.
  ///
  /// @param direct what embeddings add to the outputs
  /// @param trainingOutput the output with dropout, before the step changes the weights
  record Names(
      String inputs,
      String direct,
      String labels,
      String weights,
      String presence,
      boolean random,
      String key,
      String places,
      String prediction,
      String trainingOutput,
      String evaluation) {}

  /// The gradients at the inputs and at what is added to the outputs, if the model has embeddings.
  private final List<Operand<TFloat32>> inputGradients = new ArrayList<>();

  private final ForwardPass forward;
  private final Names names;
  private final Shape output;
  private final List<Operand<TFloat32>> gradients;
  private final Operand<TFloat32> totals;

  private final Graph graph;
  private final String prefix;

  ReplicaGraph(
      Graph graph, String prefix, GraphModel model, ModelInputs inputs, Operand<TFloat32> scale) {
    this.graph = graph;
    this.prefix = prefix;
    Ops tf = Ops.create(graph).withSubScope(prefix);
    Operand<TFloat32> labels = tf.placeholder(TFloat32.class, shape(-1, -1));
    Operand<TFloat32> weights = tf.placeholder(TFloat32.class, shape(-1));
    var training =
        new ForwardPass.Training(
            tf.placeholder(TInt64.class, shape()),
            tf.placeholder(TInt64.class, shape(-1)),
            tf.placeholder(TFloat32.class, shape()));
    LayerValues input =
        LayerValues.of(
            tf.placeholder(TFloat32.class, ModelInputs.batched(inputs.output(), inputs.hasSteps())),
            inputs.output());
    Operand<TFloat32> direct = tf.placeholder(TFloat32.class, shape(-1, model.tables().outputs()));

    forward = new ForwardPass(tf, training, List.of()).from(input, direct, inputs.hasSteps());
    LayerValues trained = model.build(forward, input);
    LossOps loss = LossOps.of(tf, model.loss(), trained, labels);
    if (forward.weights().isEmpty()) {
      throw new IllegalArgumentException("the model has no weights to train");
    }
    totals = loss.totals(tf, weights, training.presence());
    gradients =
        backward(
            loss.at(),
            tf.math.mul(loss.gradient(), tf.reshape(tf.math.mul(weights, scale), tf.array(-1, 1))),
            !inputs.hasEmbeddings()
                ? List.of()
                : model.tables().outputs() > 0
                    ? List.of(input.raw(), direct)
                    : List.of(input.raw()));

    LayerValues inferred =
        model.build(
            new ForwardPass(tf, null, forward.weights()).from(input, direct, inputs.hasSteps()),
            input);
    output = inferred.shape();
    names =
        new Names(
            SessionRun.nameOf(input.raw()),
            SessionRun.nameOf(direct),
            SessionRun.nameOf(labels),
            SessionRun.nameOf(weights),
            SessionRun.nameOf(training.presence()),
            forward.isRandom(),
            SessionRun.nameOf(training.key()),
            SessionRun.nameOf(training.places()),
            SessionRun.nameOf(tf.identity(inferred.values(tf))),
            SessionRun.nameOf(tf.identity(trained.values(tf))),
            SessionRun.nameOf(
                LossOps.of(tf, model.loss(), inferred, labels)
                    .totals(tf, weights, training.presence())));
  }

  static Placeholder.Options shape(long... dims) {
    return Placeholder.shape(org.tensorflow.ndarray.Shape.of(dims));
  }

  /// Builds the backward pass. TensorFlow differentiates each stretch between two manual gradients,
  /// starting from the loss.
  private List<Operand<TFloat32>> backward(
      Operand<TFloat32> top, Operand<TFloat32> topGradient, List<Operand<TFloat32>> inputs) {
    var all = new ArrayList<Operand<TFloat32>>();
    Operand<TFloat32> at = top;
    Operand<TFloat32> gradient = topGradient;
    int end = forward.weights().size();
    for (int c = forward.manualGradients().size() - 1; end > 0; c--) {
      ForwardPass.ManualGradient manual = c < 0 ? null : forward.manualGradients().get(c);
      int start = manual == null ? 0 : manual.weightsBefore();
      var wanted = new ArrayList<Output<?>>();
      forward.weights().subList(start, end).stream()
          .filter(ForwardPass.Weight::trainable)
          .forEach(weight -> wanted.add(weight.variable().asOutput()));
      int count = wanted.size();
      if (manual != null && start > 0) {
        wanted.add(manual.after().asOutput());
      } else {
        inputs.forEach(input -> wanted.add(input.asOutput()));
      }
      List<Operand<TFloat32>> found = gradientsOf(at, gradient, wanted, c + 1);
      all.addAll(0, found.subList(0, count));
      if (manual != null && start > 0) {
        at = manual.before();
        gradient = manual.backward().apply(found.getLast());
      } else {
        inputGradients.addAll(found.subList(count, found.size()));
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

  ForwardPass forward() {
    return forward;
  }

  Names names() {
    return names;
  }

  /// Returns the shape of one example's output.
  Shape output() {
    return output;
  }

  /// Returns the gradients of the trainable weights, already divided by the size of the global
  /// batch.
  List<Operand<TFloat32>> gradients() {
    return gradients;
  }

  List<Operand<TFloat32>> inputGradients() {
    return inputGradients;
  }

  /// Returns the sum of the losses and the number of right predictions.
  Operand<TFloat32> totals() {
    return totals;
  }
}
