package dev.millrace.train.engine.graph;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.TensorProto;

/// Replaces some of the ops that `addGradients` makes with equivalent ones that run faster under
/// oneDNN.
final class GradientRewrites {
  private GradientRewrites() {}

  static void apply(GraphDef.Builder graph) {
    var relus = new HashMap<String, String>();
    var filterGradients = new HashSet<String>();
    for (NodeDef node : graph.getNodeList()) {
      if (node.getOp().equals("Relu")) {
        relus.putIfAbsent(node.getInput(0), node.getName());
      } else if (node.getOp().equals("Conv2DBackpropFilter")) {
        filterGradients.add(node.getInput(2));
      }
    }
    Map<String, String> aliases =
        graph.getNodeList().stream()
            .filter(node -> node.getOp().equals("Identity"))
            .collect(Collectors.toMap(NodeDef::getName, node -> node.getInput(0)));
    Set<String> convolved =
        filterGradients.stream().map(name -> behind(name, aliases)).collect(Collectors.toSet());
    for (NodeDef.Builder node : List.copyOf(graph.getNodeBuilderList())) {
      if (node.getOp().equals("ReluGrad")) {
        // The output is positive where the input is. With no other reader of the input, oneDNN
        // fuses the ReLU into the layer before it.
        node.setInput(1, relus.getOrDefault(node.getInput(1), node.getInput(1)));
      } else if (node.getOp().equals("BiasAddGrad")
          && convolved.contains(behind(node.getInput(0), aliases))) {
        // oneDNN would fuse this op into the kernel's gradient as a scalar loop, which takes a
        // quarter of a step. Adding a dimension costs nothing, and prevents that fusion.
        String wider = node.getName() + "/wider";
        graph.addNode(zero(wider + "/axis"));
        graph
            .addNodeBuilder()
            .setName(wider)
            .setOp("ExpandDims")
            .addInput(node.getInput(0))
            .addInput(wider + "/axis")
            .putAttr("T", node.getAttrOrThrow("T"));
        node.setInput(0, wider);
      }
    }
  }

  private static String behind(String name, Map<String, String> aliases) {
    String source = aliases.get(name);
    return source == null ? name : behind(source, aliases);
  }

  private static NodeDef zero(String name) {
    TensorProto.Builder zero = TensorProto.newBuilder().setDtype(DataType.DT_INT32).addIntVal(0);
    return NodeDef.newBuilder()
        .setName(name)
        .setOp("Const")
        .putAttr("dtype", AttrValue.newBuilder().setType(DataType.DT_INT32).build())
        .putAttr("value", AttrValue.newBuilder().setTensor(zero).build())
        .build();
  }
}
