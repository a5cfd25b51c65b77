package dev.millrace.train;

import static java.util.Objects.requireNonNull;

import dev.millrace.Share;
import dev.millrace.columns.Raw;
import dev.millrace.engine.Keys;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.cluster.Peers;
import java.io.IOException;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import org.tensorflow.proto.SaverDef;
import org.tensorflow.proto.SignatureDef;

/// Runs a Keras model through the signatures of `millrace_keras.py`, loaded once for each replica.
///
/// Each replica gives one vector for its share: its gradients, its weights that are not trained,
/// its loss and its hits, all as means. The vectors are averaged by the shares' true sizes, and
/// every replica applies the result.
final class KerasReplicas implements Replicas {
  /// The number is the version of the signatures.
  static final String GRADIENTS = "millrace_gradients_v1";

  private static final String EVALUATE = "millrace_evaluate";
  private static final String STATE = "millrace_state";

  private final List<Bundle> bundles = new ArrayList<>();
  private final Path copy;
  private final byte[] graph;
  private final String trainedLabel;
  private final long seed;
  private final Peers peers;
  private final int length;
  private final boolean accuracy;

  KerasReplicas(DataFile folder, String label, long seed, Strategy strategy) {
    this.trainedLabel = label;
    this.seed = seed;
    this.peers = strategy.peers;
    this.copy = Export.download(folder);
    this.graph = DataFile.of(copy.resolve(Export.GRAPH)).read();
    try {
      for (String device : strategy.devices) {
        DataFile.of(copy.resolve(Export.GRAPH)).write(placed(device, folder));
        bundles.add(Bundle.load(copy, folder.path(), strategy.devices));
      }
      this.length =
          (int)
              first()
                  .signature(GRADIENTS)
                  .getOutputsOrThrow("vector")
                  .getTensorShape()
                  .getDim(0)
                  .getSize();
      this.accuracy = first().signature(EVALUATE).containsOutputs("accuracy");
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private byte[] placed(String device, DataFile folder) {
    try {
      var model = org.tensorflow.proto.SavedModel.parseFrom(graph).toBuilder();
      model
          .getMetaGraphsBuilder(0)
          .getGraphDefBuilder()
          .getNodeBuilderList()
          .forEach(node -> node.setDevice(device));
      return model.build().toByteArray();
    } catch (IOException e) {
      throw StorageException.of(folder.path(), "load", e);
    }
  }

  private Bundle first() {
    return bundles.getFirst();
  }

  @Override
  public Staged stage(Share<Row> share, String label, Map<Integer, Double> classWeights) {
    List<Share<Row>> parts =
        share.split(bundles.size()).stream().filter(part -> !part.batch().isEmpty()).toList();
    return new Staged() {
      // Which signature is fed is known only now, so these batches are not copied ahead.
      private SortedMap<String, Tensor> run(String name, int replica, long key) {
        Bundle bundle = bundles.get(replica);
        Batch<Row> batch = parts.get(replica).batch();
        SignatureDef signature = bundle.signature(name);
        var labelInput = signature.getInputsOrThrow("millrace_label");
        Tensor labels =
            Bundle.fitted(batch.get(label), labelInput, "the label from '" + label + "'");
        try (Feeds feeds = bundle.feeds()) {
          bundle.feed(name, feeds, batch, label);
          feeds.add(labelInput.getName(), labels);
          if (name.equals(GRADIENTS)) {
            feeds.add(
                signature.getInputsOrThrow("millrace_weight").getName(),
                Objective.weights(labels.toFloats(), classWeights));
            feeds.add(
                signature.getInputsOrThrow("millrace_seed").getName(),
                LongTensor.scalar(key >>> 34));
          }
          return bundle.run(name, feeds);
        }
      }

      @Override
      public Score train(long step, long rows, long shift) {
        List<Tensor> vectors =
            parts.isEmpty()
                ? List.of()
                : Together.run(
                    parts.size(),
                    r ->
                        requireNonNull(
                            run(GRADIENTS, r, Keys.of(seed, step, parts.get(r).places()[0] + shift))
                                .get("vector")));
        var mean = new float[length];
        for (int r = 0; r < vectors.size(); r++) {
          Together.add(
              mean, (float[]) Raw.data(vectors.get(r)), (float) parts.get(r).batch().size() / rows);
        }
        peers.allReduce(mean);
        requireFinite(mean);
        onAll("millrace_apply", Map.of("millrace_vector", FloatTensor.wrap(mean)));
        return new Score(
            rows,
            (double) mean[length - 2] * rows,
            Math.rint((double) mean[length - 1] * rows * 1024) / 1024,
            accuracy);
      }

      @Override
      public Score evaluate() {
        return parts.isEmpty()
            ? new Score(0, 0, 0, accuracy)
            : Together.run(
                    parts.size(),
                    r -> {
                      SortedMap<String, Tensor> sums = run(EVALUATE, r, 0);
                      return new Score(
                          parts.get(r).batch().size(),
                          requireNonNull(sums.get("loss")).toFloats().get(),
                          sums.getOrDefault("accuracy", FloatTensor.scalar(0)).toFloats().get(),
                          accuracy);
                    })
                .stream()
                .reduce(Score.NONE, Score::plus);
      }

      @Override
      public void close() {}
    };
  }

  /// The gradients' squares must be finite too, since Adam and its kin keep them.
  private static void requireFinite(float[] mean) {
    float loss = mean[mean.length - 2];
    if (!Float.isFinite(loss)) {
      throw NotFiniteException.ofLoss(Float.isNaN(loss));
    }
    for (int i = 0; i < mean.length - 2; i++) {
      if (!Float.isFinite(mean[i] * mean[i])) {
        throw NotFiniteException.ofGradient();
      }
    }
  }

  @Override
  public boolean reads(String feature) {
    Set<String> inputs = first().signature("serving_default").getInputsMap().keySet();
    return inputs.size() == 1 || inputs.contains(feature);
  }

  @Override
  public boolean takesNaN(String feature) {
    return false;
  }

  private void onAll(String signature, Map<String, ? extends Tensor> inputs) {
    var _ = Together.run(bundles.size(), r -> bundles.get(r).call(signature, inputs));
  }

  @Override
  public FloatTensor predict(Batch<Row> batch) {
    return first().predict(batch, trainedLabel);
  }

  @Override
  public List<FloatTensor> weights(int replica) {
    return bundles.get(replica).call("millrace_weights", Map.of()).values().stream()
        .map(Tensor::toFloats)
        .toList();
  }

  @Override
  public void assign(List<FloatTensor> weights) {
    List<Shape> shapes = weights(0).stream().map(Tensor::shape).toList();
    Replicas.requireShapes(shapes, weights);
    var flat = FloatBuffer.allocate(shapes.stream().mapToInt(Shape::size).sum());
    weights.forEach(weight -> flat.put(weight.asBuffer()));
    onAll("millrace_set_weights", Map.of("millrace_vector", FloatTensor.wrap(flat.array())));
  }

  @Override
  public List<Tensor> state() {
    return List.copyOf(first().call(STATE, Map.of()).values());
  }

  @Override
  public void restore(List<Tensor> state) {
    onAll("millrace_set_state", Map.of(STATE, state.getFirst()));
  }

  /// Writes the graph as it came, with the present variables, so the result can be trained again.
  @Override
  public void export(Path folder) throws IOException {
    Files.createDirectories(folder.resolve("variables"));
    Files.write(folder.resolve(Export.GRAPH), graph);
    for (String name : Export.namesIn(copy)) {
      if (name.startsWith("assets/")) {
        DataFile.of(folder.resolve(name)).write(Files.readAllBytes(copy.resolve(name)));
      }
    }
    SaverDef saver = first().saved().metaGraphDef().getSaverDef();
    try (Feeds feeds = first().feeds()) {
      feeds.add(
          saver.getFilenameTensorName(),
          BytesTensor.scalar(folder.resolve("variables/variables").toString()));
      feeds.run(List.of(saver.getSaveTensorName()), List.of());
    }
  }

  @Override
  public void close() {
    bundles.forEach(Bundle::close);
    Export.delete(copy);
  }
}
