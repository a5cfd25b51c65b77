package dev.millrace.train.engine.graph;

import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Shape;
import dev.millrace.train.engine.inputs.ModelInputs;
import dev.millrace.train.engine.layers.ForwardPass;
import dev.millrace.train.engine.layers.LayerDefinition;
import dev.millrace.train.tensorflow.SessionRun;
import dev.millrace.train.tensorflow.TensorFlowRuntime;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.tensorflow.Graph;
import org.tensorflow.Operand;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Session;
import org.tensorflow.SessionFunction;
import org.tensorflow.Signature;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.types.TFloat32;

/// Writes a SavedModel that holds the encodings and the forward pass alone.
final class GraphExport {
  private GraphExport() {}

  /// Writes to a new local folder.
  ///
  /// @param weights those of the layers, and then the embedding tables
  static void write(
      GraphModel model,
      ModelInputs inputs,
      List<Shape> tables,
      List<FloatTensor> weights,
      Path folder)
      throws IOException {
    try (var graph = new Graph()) {
      Ops tf = Ops.create(graph);
      boolean anySteps =
          inputs.hasSteps()
              && (inputs.lengthsVaried()
                  || model.layers().stream()
                      .anyMatch(layer -> layer.steps() == LayerDefinition.Steps.MASKS));
      ModelInputs.Encoded encoded = inputs.ops(tf, tables, anySteps);
      ForwardPass forward =
          new ForwardPass(tf, null, List.of()).from(encoded.values(), encoded.direct(), anySteps);
      Signature.Builder signature =
          Signature.builder().key(Signature.DEFAULT_KEY).methodName("tensorflow/serving/predict");
      encoded.placeholders().forEach(signature::input);
      signature.output("output", tf.identity(model.build(forward, encoded.values()).values(tf)));
      List<Operand<TFloat32>> variables =
          Stream.concat(
                  forward.weights().stream().map(ForwardPass.Weight::variable),
                  encoded.tables().stream())
              .toList();
      try (var session = new Session(graph, unoptimised());
          var run = new SessionRun(session)) {
        var assigns = new ArrayList<String>();
        for (FloatTensor weight : weights) {
          Operand<TFloat32> value = tf.placeholder(TFloat32.class);
          run.add(SessionRun.nameOf(value), weight);
          assigns.add(tf.assign(variables.get(assigns.size()), value).op().name());
        }
        run.run(List.of(), assigns);
        SavedModelBundle.exporter(folder.toString())
            .withFunction(SessionFunction.create(signature.build(), session))
            .export();
      }
    }
  }

  /// The session only assigns and saves. Optimising a wide model's graph for that would take most
  /// of the export's time.
  private static ConfigProto unoptimised() {
    ConfigProto.Builder config = TensorFlowRuntime.config(List.of()).toBuilder();
    config
        .getGraphOptionsBuilder()
        .setPlacePrunedGraph(true)
        .getRewriteOptionsBuilder()
        .setDisableMetaOptimizer(true);
    return config.build();
  }
}
