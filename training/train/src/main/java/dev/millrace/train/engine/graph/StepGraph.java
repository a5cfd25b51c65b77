package dev.millrace.train.engine.graph;

import dev.millrace.tensor.Shape;
import dev.millrace.train.engine.inputs.ModelInputs;
import dev.millrace.train.engine.layers.ForwardPass;
import dev.millrace.train.tensorflow.NotFiniteException;
import dev.millrace.train.tensorflow.SessionRun;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.tensorflow.Graph;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.Variable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.types.TFloat32;

/// The graph of one training step on a worker's replicas, and the names by which it is run.
///
/// Each replica has its own copy of the weights, and sums the gradients of its share, scaled by one
/// over the true size of the global batch. Every replica applies the same total. So an uneven or
/// empty share is right, and the number of replicas does not change the result.
final class StepGraph {
  static final String RATES = "rates";
  static final String SCALE = "scale";
  static final String TOTALS = "totals";
  static final String UPDATE = "update";

  /// One variable: the name of each replica's copy, of the placeholder for a new value, and of the
  /// op that assigns that to all. It starts uniform within `bound` of `centre`.
  record Stored(
      List<String> copies, String value, String assign, Shape shape, double centre, double bound) {}

  /// One replica's copy of the sums over all replicas.
  private record Summed(List<Operand<TFloat32>> gradients, Operand<TFloat32> score) {}

  final List<ReplicaGraph.Names> replicas;

  /// The names of each replica's [ReplicaGraph#inputGradients].
  final List<List<String>> inputGradients;

  final List<Stored> weights = new ArrayList<>();
  final List<Stored> slots = new ArrayList<>();
  final Shape output;
  final int exchanges;
  final GraphDef definition;

  StepGraph(GraphModel model, ModelInputs inputs, List<String> devices, boolean acrossWorkers) {
    try (var graph = new Graph()) {
      Ops tf = Ops.create(graph);
      Operand<TFloat32> scale =
          tf.withName(SCALE).placeholder(TFloat32.class, ReplicaGraph.shape());
      List<ReplicaGraph> graphs =
          IntStream.range(0, devices.size())
              .mapToObj(r -> new ReplicaGraph(graph, prefix(r), model, inputs, scale))
              .toList();
      replicas = graphs.stream().map(replica -> replica.names()).toList();
      output = graphs.getFirst().output();
      inputGradients =
          graphs.stream()
              .map(replica -> replica.inputGradients().stream().map(SessionRun::nameOf).toList())
              .toList();
      var sums = new AllReduceOps(tf, devices, acrossWorkers);
      Map<String, String> standIns = sumsInsideLayers(sums, graphs);
      List<Summed> totals =
          graphs.size() == 1 && !acrossWorkers
              ? List.of(new Summed(graphs.getFirst().gradients(), graphs.getFirst().totals()))
              : summed(sums, graphs);
      tf.withName(TOTALS).identity(totals.getFirst().score());
      addUpdates(tf, model.optimizer(), graphs, totals);
      exchanges = sums.exchanges();
      definition = finish(graph.toGraphDef(), devices, standIns);
    }
  }

  static String prefix(int replica) {
    return "replica_" + replica;
  }

  private static List<Ops> scopes(List<ReplicaGraph> graphs) {
    return graphs.stream().map(replica -> replica.forward().tf()).toList();
  }

  /// Returns the name of the sum that each placeholder stands for.
  private static Map<String, String> sumsInsideLayers(
      AllReduceOps sums, List<ReplicaGraph> graphs) {
    var standIns = new HashMap<String, String>();
    for (int s = 0; s < graphs.getFirst().forward().sums().size(); s++) {
      int index = s;
      List<ForwardPass.Sum> parts =
          graphs.stream().map(replica -> replica.forward().sums().get(index)).toList();
      List<Operand<TFloat32>> totals =
          sums.of(
              scopes(graphs),
              parts.stream().map(ForwardPass.Sum::own).toList(),
              parts.getFirst().length());
      for (int r = 0; r < parts.size(); r++) {
        standIns.put(parts.get(r).total().op().name(), SessionRun.nameOf(totals.get(r)));
      }
    }
    return standIns;
  }

  /// Returns what a replica contributes to the step: its gradients, and then its totals.
  private static List<Operand<TFloat32>> summands(ReplicaGraph replica) {
    return Stream.concat(replica.gradients().stream(), Stream.of(replica.totals())).toList();
  }

  /// Sums all the [#summands] as one vector, and returns each replica's copy of the results.
  private static List<Summed> summed(AllReduceOps sums, List<ReplicaGraph> graphs) {
    List<Shape> shapes =
        Stream.concat(
                graphs.getFirst().forward().weights().stream()
                    .filter(ForwardPass.Weight::trainable)
                    .map(ForwardPass.Weight::shape),
                Stream.of(Shape.of(2)))
            .toList();
    int[] sizes = shapes.stream().mapToInt(Shape::size).toArray();
    List<Operand<TFloat32>> flat =
        graphs.stream()
            .<Operand<TFloat32>>map(replica -> {
              Ops own = replica.forward().tf();
              return own.concat(
                  summands(replica).stream()
                      .<Operand<TFloat32>>map(part -> own.reshape(part, own.array(-1)))
                      .toList(),
                  own.constant(0));
            })
            .toList();
    List<Operand<TFloat32>> totals =
        sums.of(scopes(graphs), flat, IntStream.of(sizes).reduce(0, Math::addExact));
    return IntStream.range(0, graphs.size())
        .mapToObj(r -> {
          Ops own = graphs.get(r).forward().tf();
          List<Output<TFloat32>> parts =
              own.splitV(totals.get(r), own.constant(sizes), own.constant(0), (long) sizes.length)
                  .output();
          List<Operand<TFloat32>> shaped =
              IntStream.range(0, sizes.length)
                  .<Operand<TFloat32>>mapToObj(
                      i -> own.reshape(parts.get(i), own.constant(shapes.get(i).toArray())))
                  .toList();
          return new Summed(shaped.subList(0, shaped.size() - 1), shaped.getLast());
        })
        .toList();
  }

  private void addUpdates(
      Ops tf, UpdateRule optimizer, List<ReplicaGraph> graphs, List<Summed> totals) {
    UpdateRule.Rates rates =
        UpdateRule.Rates.of(
            tf, tf.withName(RATES).placeholder(TFloat32.class, ReplicaGraph.shape(2)));
    // Updates write in place. Unless each waits for every gradient, the backward pass silently
    // reads weights that have changed already.
    List<List<Operand<TFloat32>>> clipped =
        IntStream.range(0, graphs.size())
            .mapToObj(r -> optimizer.clip(graphs.get(r).forward().tf(), totals.get(r).gradients()))
            .toList();
    Op finite =
        requireFinite(graphs.getFirst().forward().tf(), totals.getFirst(), clipped.getFirst());
    Op backwardDone =
        tf.withControlDependencies(
                Stream.concat(
                        Stream.of(finite),
                        graphs.stream()
                            .<Op>flatMap(replica ->
                                Stream.concat(
                                    summands(replica).stream(), replica.inputGradients().stream())))
                    .toList())
            .noOp();
    var updates = new ArrayList<Op>();
    var slotsOfReplicas = new ArrayList<List<ForwardPass.Weight>>();
    for (int r = 0; r < graphs.size(); r++) {
      ForwardPass forward = graphs.get(r).forward();
      Ops later = forward.tf().withControlDependencies(List.of(backwardDone));
      Iterator<Operand<TFloat32>> gradients = clipped.get(r).iterator();
      var kept = new ArrayList<ForwardPass.Weight>();
      for (ForwardPass.Weight weight :
          forward.weights().stream().filter(ForwardPass.Weight::trainable).toList()) {
        List<Variable<TFloat32>> own =
            Stream.generate(
                    () -> forward.tf().variable(SessionRun.shapeOf(weight.shape()), TFloat32.class))
                .limit(optimizer.slots())
                .toList();
        own.forEach(slot -> kept.add(new ForwardPass.Weight(slot, weight.shape(), 0, 0, false)));
        updates.add(optimizer.update(later, weight.variable(), own, gradients.next(), rates));
      }
      forward.updates().forEach(update -> updates.add(update.apply(later)));
      slotsOfReplicas.add(kept);
    }
    tf.withName(UPDATE).withControlDependencies(updates).noOp();
    weights.addAll(
        stored(tf, graphs, graphs.stream().map(replica -> replica.forward().weights()).toList()));
    slots.addAll(stored(tf, graphs, slotsOfReplicas));
  }

  /// Returns the op that fails the step unless the loss and the gradients are finite. The loss
  /// alone would not do, since a ReLU turns NaN into 0. The gradients' squares must be finite too,
  /// since Adam keeps them.
  private static Op requireFinite(Ops tf, Summed totals, List<Operand<TFloat32>> clipped) {
    Op loss = checked(tf, totals.score(), NotFiniteException.LOSS);
    var parts = new ArrayList<Operand<TFloat32>>();
    clipped.forEach(gradient -> parts.add(tf.nn.l2Loss(gradient)));
    // Clipping can hide a NaN, so the gradients are also checked as they were before it.
    totals.gradients().stream()
        .filter(total -> !clipped.contains(total))
        .forEach(total -> parts.add(tf.sum(tf.reshape(total, tf.array(-1)), tf.constant(0))));
    return checked(
        tf,
        tf.withControlDependencies(List.of(loss)).math.addN(parts),
        NotFiniteException.GRADIENT);
  }

  private static Op checked(Ops tf, Operand<TFloat32> values, String mark) {
    return tf.scope()
        .opBuilder("CheckNumerics", "CheckNumerics")
        .addInput(values.asOutput())
        .setAttr("message", mark)
        .build()
        .<TFloat32>output(0);
  }

  private static List<Stored> stored(
      Ops tf, List<ReplicaGraph> graphs, List<List<ForwardPass.Weight>> ofReplicas) {
    var all = new ArrayList<Stored>();
    for (ForwardPass.Weight first : ofReplicas.getFirst()) {
      List<Variable<TFloat32>> copies =
          ofReplicas.stream().map(each -> each.get(all.size()).variable()).toList();
      Operand<TFloat32> value = tf.placeholder(TFloat32.class);
      Op assign =
          tf.withControlDependencies(
                  IntStream.range(0, copies.size())
                      .<Op>mapToObj(r -> graphs.get(r).forward().tf().assign(copies.get(r), value))
                      .toList())
              .noOp();
      all.add(
          new Stored(
              copies.stream().map(SessionRun::nameOf).toList(),
              SessionRun.nameOf(value),
              assign.op().name(),
              first.shape(),
              first.centre(),
              first.bound()));
    }
    return all;
  }

  /// `addGradients` sets no device, so every backward pass would silently land on the first.
  /// Devices are therefore set by name, in the definition, which is then imported again.
  private static GraphDef finish(
      GraphDef graph, List<String> devices, Map<String, String> standIns) {
    GraphDef.Builder placed = graph.toBuilder();
    GradientRewrites.apply(placed);
    for (var node : placed.getNodeBuilderList()) {
      for (int r = 0; r < devices.size(); r++) {
        if (node.getName().startsWith(prefix(r) + "/")) {
          node.setDevice(devices.get(r));
        }
      }
      String sum = standIns.get(node.getName());
      if (sum != null) {
        node.setOp("Identity")
            .clearAttr()
            .putAttr("T", AttrValue.newBuilder().setType(DataType.DT_FLOAT).build())
            .addInput(sum);
      }
    }
    return placed.build();
  }
}
