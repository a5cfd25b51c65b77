package dev.millrace.train.engine.keras;

import static java.util.Objects.requireNonNull;

import dev.millrace.Share;
import dev.millrace.columns.Raw;
import dev.millrace.engine.random.Keys;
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
import dev.millrace.train.cluster.Placement;
import dev.millrace.train.engine.ClassWeights;
import dev.millrace.train.engine.Engine;
import dev.millrace.train.engine.ReplicaThreads;
import dev.millrace.train.state.ScoreSums;
import dev.millrace.train.storage.SavedModelFolder;
import dev.millrace.train.tensorflow.LoadedModel;
import dev.millrace.train.tensorflow.NotFiniteException;
import dev.millrace.train.tensorflow.SessionRun;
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
final class KerasEngine implements Engine {
  /// The number is the version of the signatures.
  static final String GRADIENTS = "millrace_gradients_v1";

  private static final String EVALUATE = "millrace_evaluate";
  private static final String STATE = "millrace_state";

  private final List<LoadedModel> replicas = new ArrayList<>();
  private final Path copy;
  private final byte[] graph;
  private final String trainedLabel;
  private final long seed;
  private final Peers peers;
  private final int length;
  private final boolean accuracy;

  KerasEngine(DataFile folder, String label, long seed, Placement placement) {
    this.trainedLabel = label;
    this.seed = seed;
    this.peers = placement.peers();
    this.copy = SavedModelFolder.download(folder);
    this.graph = DataFile.of(copy.resolve(SavedModelFolder.GRAPH)).read();
    try {
      for (String device : placement.devices()) {
        DataFile.of(copy.resolve(SavedModelFolder.GRAPH)).write(placed(device, folder));
        replicas.add(LoadedModel.load(copy, folder.path(), placement.devices()));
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

  private LoadedModel first() {
    return replicas.getFirst();
  }

  @Override
  public StagedShare stage(Share<Row> share, String label, Map<Integer, Double> classWeights) {
    List<Share<Row>> parts =
        share.split(replicas.size()).stream().filter(part -> !part.batch().isEmpty()).toList();
    return new StagedShare() {
      // Which signature is fed is known only now, so these batches are not copied ahead.
      private SortedMap<String, Tensor> run(String name, int replica, long key) {
        LoadedModel model = replicas.get(replica);
        Batch<Row> batch = parts.get(replica).batch();
        SignatureDef signature = model.signature(name);
        var labelInput = signature.getInputsOrThrow("millrace_label");
        Tensor labels =
            LoadedModel.fitted(batch.get(label), labelInput, "the label from '" + label + "'");
        try (SessionRun run = model.newRun()) {
          model.feed(name, run, batch, label);
          run.add(labelInput.getName(), labels);
          if (name.equals(GRADIENTS)) {
            run.add(
                signature.getInputsOrThrow("millrace_weight").getName(),
                ClassWeights.of(labels.toFloats(), classWeights));
            run.add(
                signature.getInputsOrThrow("millrace_seed").getName(),
                LongTensor.scalar(key >>> 34));
          }
          return model.run(name, run);
        }
      }

      @Override
      public ScoreSums train(long step, long rows, long shift) {
        List<Tensor> vectors =
            parts.isEmpty()
                ? List.of()
                : ReplicaThreads.run(
                    parts.size(),
                    r ->
                        requireNonNull(
                            run(GRADIENTS, r, Keys.of(seed, step, parts.get(r).places()[0] + shift))
                                .get("vector")));
        var mean = new float[length];
        for (int r = 0; r < vectors.size(); r++) {
          float[] vector = (float[]) Raw.data(vectors.get(r));
          float share = (float) parts.get(r).batch().size() / rows;
          for (int i = 0; i < length; i++) {
            mean[i] += vector[i] * share;
          }
        }
        peers.allReduce(mean);
        var result = new StepVector(mean);
        result.requireFinite();
        onAll("millrace_apply", Map.of("millrace_vector", FloatTensor.wrap(mean)));
        return new ScoreSums(
            rows,
            (double) result.loss() * rows,
            Math.rint((double) result.accuracy() * rows * 1024) / 1024,
            accuracy);
      }

      @Override
      public ScoreSums evaluate() {
        return parts.isEmpty()
            ? new ScoreSums(0, 0, 0, accuracy)
            : ReplicaThreads.run(
                    parts.size(),
                    r -> {
                      SortedMap<String, Tensor> sums = run(EVALUATE, r, 0);
                      return new ScoreSums(
                          parts.get(r).batch().size(),
                          requireNonNull(sums.get("loss")).toFloats().get(),
                          sums.getOrDefault("accuracy", FloatTensor.scalar(0)).toFloats().get(),
                          accuracy);
                    })
                .stream()
                .reduce(ScoreSums.NONE, ScoreSums::plus);
      }

      @Override
      public void close() {}
    };
  }

  /// What the gradient signature gives: the gradients and the untrained weights, then the loss,
  /// then the accuracy.
  @SuppressWarnings("ArrayRecordComponent") // It only names the parts of an array.
  private record StepVector(float[] values) {
    float loss() {
      return values[values.length - 2];
    }

    float accuracy() {
      return values[values.length - 1];
    }

    /// The gradients' squares must be finite too, since Adam and similar optimizers keep them.
    void requireFinite() {
      if (!Float.isFinite(loss())) {
        throw NotFiniteException.ofLoss(Float.isNaN(loss()));
      }
      for (int i = 0; i < values.length - 2; i++) {
        if (!Float.isFinite(values[i] * values[i])) {
          throw NotFiniteException.ofGradient();
        }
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
    var _ = ReplicaThreads.run(replicas.size(), r -> replicas.get(r).call(signature, inputs));
  }

  @Override
  public FloatTensor predict(Batch<Row> batch) {
    return first().predict(batch, trainedLabel);
  }

  @Override
  public List<FloatTensor> weights(int replica) {
    return replicas.get(replica).call("millrace_weights", Map.of()).values().stream()
        .map(Tensor::toFloats)
        .toList();
  }

  @Override
  public void assign(List<FloatTensor> weights) {
    List<Shape> shapes = weights(0).stream().map(Tensor::shape).toList();
    Engine.requireShapes(shapes, weights);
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
    Files.write(folder.resolve(SavedModelFolder.GRAPH), graph);
    for (String name : SavedModelFolder.namesIn(copy)) {
      if (name.startsWith("assets/")) {
        DataFile.of(folder.resolve(name)).write(Files.readAllBytes(copy.resolve(name)));
      }
    }
    SaverDef saver = first().saved().metaGraphDef().getSaverDef();
    try (SessionRun run = first().newRun()) {
      run.add(
          saver.getFilenameTensorName(),
          BytesTensor.scalar(folder.resolve("variables/variables").toString()));
      run.run(List.of(saver.getSaveTensorName()), List.of());
    }
  }

  @Override
  public void close() {
    replicas.forEach(LoadedModel::close);
    SavedModelFolder.delete(copy);
  }
}
