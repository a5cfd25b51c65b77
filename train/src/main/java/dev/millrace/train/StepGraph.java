package dev.millrace.train;

import dev.millrace.tensor.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.Graph;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.Placeholder;
import org.tensorflow.op.core.Variable;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt64;

/// The graph of one training step on R replicas, and the names by which it is run.
///
/// Each replica has its own copy of the weights, and sums the gradients of its share. The sums are
/// scaled by one over the true size of the global batch and added up, and every replica applies the
/// same total. So an uneven or empty share is right, and R does not change the result.
final class StepGraph {

  static final String STEP_SIZE = "step_size";
  static final String UPDATE = "update";
  static final String RESET = "reset";
  static final String ASSIGN = "assign";

  /// The names of one replica's placeholders, of its prediction, and of its sums of loss and hits.
  record Replica(
      List<String> inputs,
      String labels,
      @Nullable String randomness,
      String scale,
      String prediction,
      String totals) {}

  /// The name of a weight's copy on each replica, and of the placeholder for a new value.
  record Weight(List<String> copies, String value, Shape shape, double bound) {}

  final List<Replica> replicas = new ArrayList<>();
  final List<Weight> weights = new ArrayList<>();
  final Shape output;
  final GraphDef definition;

  StepGraph(Model model, Inputs inputs, List<String> devices) {
    try (var graph = new Graph()) {
      Ops tf = Ops.create(graph);
      var builders = new ArrayList<Builder>();
      var gradients = new ArrayList<List<Operand<TFloat32>>>();
      var totals = new ArrayList<Operand<TFloat32>>();
      Shape shape = Shape.of();
      for (int r = 0; r < devices.size(); r++) {
        Ops own = tf.withSubScope(prefix(r));
        Operand<TInt64> randomness =
            own.placeholder(TInt64.class, Placeholder.shape(org.tensorflow.ndarray.Shape.of(4)));
        Operand<TFloat32> labels =
            own.placeholder(
                TFloat32.class, Placeholder.shape(org.tensorflow.ndarray.Shape.of(-1, -1)));
        Operand<TFloat32> scale =
            own.placeholder(
                TFloat32.class, Placeholder.shape(org.tensorflow.ndarray.Shape.scalar()));
        var builder = new Builder(own, randomness);
        Inputs.Forward forward = inputs.build(builder, model.stack);
        if (builder.weights.isEmpty()) {
          throw new IllegalArgumentException("the model has no weights to train");
        }
        Objective objective = Objective.of(own, model.loss, forward.output(), labels);
        gradients.add(
            backward(
                graph, prefix(r), builder, objective, own.math.mul(objective.gradient(), scale)));
        totals.add(own.stack(List.of(objective.loss(), objective.correct())));
        builders.add(builder);
        shape = forward.output().shape();
        replicas.add(
            new Replica(
                forward.placeholders().stream().map(Feeds::nameOf).toList(),
                Feeds.nameOf(labels),
                builder.isRandom() ? Feeds.nameOf(randomness) : null,
                Feeds.nameOf(scale),
                Feeds.nameOf(own.identity(forward.output().values(own))),
                Feeds.nameOf(totals.getLast())));
      }
      output = shape;

      addUpdates(tf, model.optimizer, builders, gradients, totals);
      definition = place(graph.toGraphDef(), devices);
    }
  }

  static String prefix(int replica) {
    return "replica_" + replica;
  }

  @SuppressWarnings("unchecked") // The gradient of a float is a float.
  private static List<Operand<TFloat32>> backward(
      Graph graph,
      String prefix,
      Builder builder,
      Objective objective,
      Operand<TFloat32> gradient) {
    Output<?>[] variables =
        builder.weights.stream()
            .map(weight -> weight.variable().asOutput())
            .toArray(Output<?>[]::new);
    Output<?>[] gradients =
        graph.addGradients(
            prefix + "/gradients",
            new Output<?>[] {objective.at().asOutput()},
            variables,
            new Output<?>[] {gradient.asOutput()});
    return Arrays.stream(gradients)
        .<Operand<TFloat32>>map(each -> (Output<TFloat32>) each)
        .toList();
  }

  private void addUpdates(
      Ops tf,
      Optimizer optimizer,
      List<Builder> builders,
      List<List<Operand<TFloat32>>> gradients,
      List<Operand<TFloat32>> totals) {
    Operand<TFloat32> stepSize =
        tf.withName(STEP_SIZE)
            .placeholder(TFloat32.class, Placeholder.shape(org.tensorflow.ndarray.Shape.scalar()));
    // Updates write in place. Unless each waits for every gradient, the backward pass silently
    // reads
    // weights that have changed already.
    Op backwardDone =
        tf.withControlDependencies(
                Stream.<Op>concat(gradients.stream().flatMap(List::stream), totals.stream())
                    .toList())
            .noOp();
    var updates = new ArrayList<Op>();
    var resets = new ArrayList<Op>();
    var assigns = new ArrayList<Op>();
    for (Builder.Weight first : builders.getFirst().weights) {
      int w = weights.size();
      Operand<TFloat32> total =
          builders.size() == 1
              ? gradients.getFirst().get(w)
              : tf.math.addN(gradients.stream().map(each -> each.get(w)).toList());
      Operand<TFloat32> value = tf.placeholder(TFloat32.class);
      var copies = new ArrayList<String>();
      for (Builder builder : builders) {
        Ops own = builder.tf;
        Variable<TFloat32> variable = builder.weights.get(w).variable();
        List<Variable<TFloat32>> slots =
            Stream.generate(() -> own.variable(Feeds.shapeOf(first.shape()), TFloat32.class))
                .limit(optimizer.slots())
                .toList();
        slots.forEach(slot ->
            resets.add(
                own.assign(
                    slot, own.fill(own.constant(first.shape().toArray()), own.constant(0f)))));
        assigns.add(own.assign(variable, value));
        updates.add(
            optimizer.update(
                own.withControlDependencies(List.of(backwardDone)),
                variable,
                slots,
                total,
                stepSize));
        copies.add(Feeds.nameOf(variable));
      }
      weights.add(new Weight(copies, Feeds.nameOf(value), first.shape(), first.bound()));
    }
    tf.withName(UPDATE).withControlDependencies(updates).noOp();
    tf.withName(RESET).withControlDependencies(resets).noOp();
    tf.withName(ASSIGN).withControlDependencies(assigns).noOp();
  }

  /// `addGradients` sets no device, so every backward pass would silently land on the first.
  /// Devices are therefore set by name, in the definition, which is then imported again.
  private static GraphDef place(GraphDef graph, List<String> devices) {
    GraphDef.Builder placed = graph.toBuilder();
    for (int r = 0; r < devices.size(); r++) {
      for (var node : placed.getNodeBuilderList()) {
        if (node.getName().startsWith(prefix(r) + "/")) {
          node.setDevice(devices.get(r));
        }
      }
    }
    return placed.build();
  }
}
