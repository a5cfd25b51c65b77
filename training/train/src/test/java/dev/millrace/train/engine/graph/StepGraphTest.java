package dev.millrace.train.engine.graph;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Dataset;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.cluster.Placement;
import dev.millrace.train.engine.Labelling;
import dev.millrace.train.engine.layers.ActivationOp;
import dev.millrace.train.engine.layers.LayerOps;
import dev.millrace.train.tensorflow.TensorCopies;
import dev.millrace.train.tensorflow.TensorFlowRuntime;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.tensorflow.Session;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.types.TFloat32;

class StepGraphTest {
  private static final Batch<Row> SAMPLE =
      Dataset.of(
              Row.of(
                  Feature.floats("x"),
                  FloatTensor.wrap(new float[36], 6, 6, 1),
                  Feature.int64("label"),
                  LongTensor.scalar(0)))
          .batch(1)
          .first();
  private static final List<String> CPUS = List.of("/device:CPU:0", "/device:CPU:1");
  private static final GraphModel MODEL =
      new GraphModel(
          List.of(
              LayerOps.conv2D(3, 3, 1, "VALID", ActivationOp.RELU),
              LayerOps.maxPooling2D(2),
              LayerOps.flatten(),
              LayerOps.dense(4, ActivationOp.RELU),
              LayerOps.dense(2, ActivationOp.SOFTMAX)),
          List.of(),
          new UpdateRule(true, "0.01", _ -> 0.01, 0, 0, 0, 0),
          LossFunction.SPARSE_CATEGORICAL_CROSSENTROPY,
          List.of("accuracy"));

  private static Map<String, NodeDef> nodes(List<String> devices) {
    TensorFlowRuntime.prepare();
    return new StepGraph(
            MODEL, MODEL.inputsFor(SAMPLE, Labelling.unweighted("label")), devices, false)
        .definition.getNodeList().stream()
            .collect(Collectors.toMap(NodeDef::getName, node -> node));
  }

  private static Set<String> ancestors(Map<String, NodeDef> nodes, String name) {
    var before = new HashSet<String>();
    for (var open = new ArrayDeque<>(List.of(name)); !open.isEmpty(); ) {
      nodes.get(open.pop()).getInputList().stream()
          .map(input -> input.replaceAll("^\\^|:\\d+$", ""))
          .filter(before::add)
          .forEach(open::push);
    }
    return before;
  }

  @Test
  void everyUpdateWaitsForEveryReaderOfAWeight() {
    Map<String, NodeDef> nodes = nodes(List.of(""));
    List<String> readers =
        ancestors(nodes, StepGraph.UPDATE).stream()
            .filter(name -> nodes.get(name).getOp().equals("MatMul"))
            .toList();
    List<NodeDef> updates =
        nodes.values().stream().filter(node -> node.getOp().equals("ApplyAdam")).toList();
    assertThat(updates).hasSize(6);
    assertThat(readers).anyMatch(name -> name.contains("gradients"));
    for (NodeDef update : updates) {
      assertThat(ancestors(nodes, update.getName())).containsAll(readers);
    }
  }

  @Test
  void eachBackwardPassIsOnItsReplicasDevice() {
    Collection<NodeDef> nodes = nodes(CPUS).values();
    for (int r = 0; r < 2; r++) {
      String prefix = StepGraph.prefix(r) + "/gradients";
      assertThat(
              nodes.stream()
                  .filter(node -> node.getName().startsWith(prefix))
                  .map(NodeDef::getDevice))
          .isNotEmpty()
          .containsOnly(CPUS.get(r));
    }
  }

  @Test
  void gpusAreSummedByNccl() {
    List<String> gpus = List.of("/device:GPU:0", "/device:GPU:1");
    assertThat(
            nodes(gpus).values().stream()
                .filter(node -> node.getOp().equals("NcclAllReduce"))
                .map(NodeDef::getDevice))
        .containsExactlyInAnyOrderElementsOf(gpus);
  }

  @Test
  void tensorFlowRunsEachReplicasWorkOnItsDevice() {
    TensorFlowRuntime.prepare();
    try (var engine =
        new GraphEngine(
            MODEL, SAMPLE, Labelling.unweighted("label"), 0, Placement.of(CPUS, Peers.ALONE))) {
      Session.Runner runner =
          engine
              .session
              .runner()
              .setOptions(
                  org.tensorflow.proto.RunOptions.newBuilder()
                      .setOutputPartitionGraphs(true)
                      .build());
      for (ReplicaGraph.Names names : engine.step.replicas) {
        runner
            .feed(names.inputs(), TensorCopies.copyOf(SAMPLE.get("x")))
            .feed(names.labels(), TensorCopies.copyOf(FloatTensor.of(0).reshape(1, 1)))
            .feed(names.weights(), TFloat32.vectorOf(1))
            .feed(names.presence(), TFloat32.scalarOf(1));
      }
      try (var result =
          runner
              .feed(StepGraph.SCALE, TFloat32.scalarOf(1))
              .feed(StepGraph.RATES, TFloat32.vectorOf(0, 0))
              .addTarget(StepGraph.UPDATE)
              .runAndFetchMetadata()) {
        for (String op : List.of("Conv2DBackpropFilter", "MaxPoolGrad", "ApplyAdam")) {
          assertThat(
                  result.getMetadata().orElseThrow().getPartitionGraphsList().stream()
                      .flatMap(graph -> graph.getNodeList().stream())
                      .filter(node -> node.getOp().contains(op))
                      .map(node ->
                          node.getName().substring(0, 9)
                              + node.getDevice().replaceAll(".*/device", "")))
              .as(op)
              .containsOnly("replica_0:CPU:0", "replica_1:CPU:1");
        }
      }
    }
  }
}
