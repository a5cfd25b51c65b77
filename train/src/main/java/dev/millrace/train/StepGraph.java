package dev.millrace.train;

import dev.millrace.tensor.Shape;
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

  final List<Pass.Names> replicas;
  final List<Stored> weights = new ArrayList<>();
  final List<Stored> slots = new ArrayList<>();
  final Shape output;
  final int exchanges;
  final GraphDef definition;

  StepGraph(Compiled model, Inputs inputs, List<String> devices, boolean acrossWorkers) {
    try (var graph = new Graph()) {
      Ops tf = Ops.create(graph);
      Operand<TFloat32> scale = tf.withName(SCALE).placeholder(TFloat32.class, Pass.shape());
      List<Pass> passes =
          IntStream.range(0, devices.size())
              .mapToObj(r -> new Pass(graph, prefix(r), model, inputs, scale))
              .toList();
      replicas = passes.stream().map(pass -> pass.names).toList();
      output = passes.getFirst().output;
      var sums = new Sums(tf, devices, acrossWorkers);
      Map<String, String> standIns = sumsInsideLayers(sums, passes);
      List<List<Operand<TFloat32>>> totals =
          passes.size() == 1 && !acrossWorkers
              ? List.of(summands(passes.getFirst()))
              : summed(sums, passes);
      tf.withName(TOTALS).identity(totals.getFirst().getLast());
      addUpdates(tf, model.optimizer(), passes, totals);
      exchanges = sums.exchanges();
      definition = finish(graph.toGraphDef(), devices, standIns);
    }
  }

  static String prefix(int replica) {
    return "replica_" + replica;
  }

  private static List<Ops> scopes(List<Pass> passes) {
    return passes.stream().map(pass -> pass.builder.tf).toList();
  }

  /// Returns the name of the sum that each placeholder stands for.
  private static Map<String, String> sumsInsideLayers(Sums sums, List<Pass> passes) {
    var standIns = new HashMap<String, String>();
    for (int s = 0; s < passes.getFirst().builder.sums.size(); s++) {
      int index = s;
      List<Builder.Sum> parts = passes.stream().map(pass -> pass.builder.sums.get(index)).toList();
      List<Operand<TFloat32>> totals =
          sums.of(
              scopes(passes),
              parts.stream().map(Builder.Sum::own).toList(),
              parts.getFirst().length());
      for (int r = 0; r < parts.size(); r++) {
        standIns.put(parts.get(r).total().op().name(), Feeds.nameOf(totals.get(r)));
      }
    }
    return standIns;
  }

  /// Returns a replica's gradients and then its totals.
  private static List<Operand<TFloat32>> summands(Pass pass) {
    return Stream.concat(pass.gradients.stream(), Stream.of(pass.totals)).toList();
  }

  /// Sums all the [#summands] as one vector, and returns each replica's copy of the results.
  private static List<List<Operand<TFloat32>>> summed(Sums sums, List<Pass> passes) {
    List<Shape> shapes =
        Stream.concat(
                passes.getFirst().builder.weights.stream()
                    .filter(Builder.Weight::trainable)
                    .map(Builder.Weight::shape),
                Stream.of(Shape.of(2)))
            .toList();
    int[] sizes = shapes.stream().mapToInt(Shape::size).toArray();
    List<Operand<TFloat32>> flat =
        passes.stream()
            .<Operand<TFloat32>>map(pass -> {
              Ops own = pass.builder.tf;
              return own.concat(
                  summands(pass).stream()
                      .<Operand<TFloat32>>map(part -> own.reshape(part, own.array(-1)))
                      .toList(),
                  own.constant(0));
            })
            .toList();
    List<Operand<TFloat32>> totals =
        sums.of(scopes(passes), flat, IntStream.of(sizes).reduce(0, Math::addExact));
    return IntStream.range(0, passes.size())
        .mapToObj(r -> {
          Ops own = passes.get(r).builder.tf;
          List<Output<TFloat32>> parts =
              own.splitV(totals.get(r), own.constant(sizes), own.constant(0), (long) sizes.length)
                  .output();
          return IntStream.range(0, sizes.length)
              .<Operand<TFloat32>>mapToObj(
                  i -> own.reshape(parts.get(i), own.constant(shapes.get(i).toArray())))
              .toList();
        })
        .toList();
  }

  private void addUpdates(
      Ops tf, Optimizer optimizer, List<Pass> passes, List<List<Operand<TFloat32>>> totals) {
    List<Output<TFloat32>> rates =
        tf.unstack(tf.withName(RATES).placeholder(TFloat32.class, Pass.shape(2)), 2L).output();
    // Updates write in place. Unless each waits for every gradient, the backward pass silently
    // reads weights that have changed already.
    List<List<Operand<TFloat32>>> clipped =
        IntStream.range(0, passes.size())
            .mapToObj(r ->
                optimizer.clip(
                    passes.get(r).builder.tf, totals.get(r).subList(0, totals.get(r).size() - 1)))
            .toList();
    Op finite = requireFinite(passes.getFirst().builder.tf, totals.getFirst(), clipped.getFirst());
    Op backwardDone =
        tf.withControlDependencies(
                Stream.concat(
                        Stream.of(finite),
                        passes.stream().<Op>flatMap(pass -> summands(pass).stream()))
                    .toList())
            .noOp();
    var updates = new ArrayList<Op>();
    var slotsOfReplicas = new ArrayList<List<Builder.Weight>>();
    for (int r = 0; r < passes.size(); r++) {
      Builder builder = passes.get(r).builder;
      Ops later = builder.tf.withControlDependencies(List.of(backwardDone));
      Iterator<Operand<TFloat32>> gradients = clipped.get(r).iterator();
      var kept = new ArrayList<Builder.Weight>();
      for (Builder.Weight weight :
          builder.weights.stream().filter(Builder.Weight::trainable).toList()) {
        List<Variable<TFloat32>> own =
            Stream.generate(
                    () -> builder.tf.variable(Feeds.shapeOf(weight.shape()), TFloat32.class))
                .limit(optimizer.slots())
                .toList();
        own.forEach(slot -> kept.add(new Builder.Weight(slot, weight.shape(), 0, 0, false)));
        updates.add(optimizer.update(later, weight.variable(), own, gradients.next(), rates));
      }
      builder.updates.forEach(update -> updates.add(update.apply(later)));
      slotsOfReplicas.add(kept);
    }
    tf.withName(UPDATE).withControlDependencies(updates).noOp();
    weights.addAll(stored(tf, passes, passes.stream().map(pass -> pass.builder.weights).toList()));
    slots.addAll(stored(tf, passes, slotsOfReplicas));
  }

  /// Returns the op that fails the step unless the loss and the gradients are finite. The loss
  /// alone would not do, since a ReLU turns NaN into 0. The gradients' squares must be finite too,
  /// since Adam keeps them.
  private static Op requireFinite(
      Ops tf, List<Operand<TFloat32>> totals, List<Operand<TFloat32>> clipped) {
    Op loss = checked(tf, totals.getLast(), NotFiniteException.LOSS);
    var parts = new ArrayList<Operand<TFloat32>>();
    clipped.forEach(gradient -> parts.add(tf.nn.l2Loss(gradient)));
    // Clipping can hide a NaN, so what it changed is looked at as it was before.
    totals.stream()
        .limit(clipped.size())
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
      Ops tf, List<Pass> passes, List<List<Builder.Weight>> ofReplicas) {
    var all = new ArrayList<Stored>();
    for (Builder.Weight first : ofReplicas.getFirst()) {
      List<Variable<TFloat32>> copies =
          ofReplicas.stream().map(each -> each.get(all.size()).variable()).toList();
      Operand<TFloat32> value = tf.placeholder(TFloat32.class);
      Op assign =
          tf.withControlDependencies(
                  IntStream.range(0, copies.size())
                      .<Op>mapToObj(r -> passes.get(r).builder.tf.assign(copies.get(r), value))
                      .toList())
              .noOp();
      all.add(
          new Stored(
              copies.stream().map(Feeds::nameOf).toList(),
              Feeds.nameOf(value),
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
    Backward.quicken(placed);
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
