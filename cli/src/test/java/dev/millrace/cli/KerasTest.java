package dev.millrace.cli;

import static dev.millrace.tensor.Feature.int64;
import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Activation.SOFTMAX;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Loss.SPARSE_CATEGORICAL_CROSSENTROPY;
import static dev.millrace.train.Optimizer.adam;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.Dataset;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.Activation;
import dev.millrace.train.Cluster;
import dev.millrace.train.Epoch;
import dev.millrace.train.Fit;
import dev.millrace.train.Layer;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.Model;
import dev.millrace.train.MultiWorkerMirroredStrategy;
import dev.millrace.train.Optimizer;
import dev.millrace.train.Predictor;
import dev.millrace.train.Schedule;
import dev.millrace.train.Sequential;
import dev.millrace.train.Strategy;
import dev.millrace.train.Trainer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/// Holds training to Keras', where `MILLRACE_PYTHON` names an interpreter.
@EnabledIfSystemProperty(named = "millrace.keras", matches = "true")
class KerasTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Feature<LongTensor> Y = int64("y");

  @TempDir static Path folder;
  private static JsonNode keras;

  private static JsonNode ask(String phase) throws Exception {
    Run.ofProcess(
            List.of(
                System.getenv("MILLRACE_PYTHON"),
                "src/test/python/keras_oracle.py",
                phase,
                folder.toString()))
        .ok();
    return JSON.readTree(folder.resolve(phase + ".json").toFile());
  }

  @BeforeAll
  static void askKeras() throws Exception {
    assumeTrue(System.getenv("MILLRACE_PYTHON") != null, "MILLRACE_PYTHON is not set");
    keras = ask("before");
  }

  private static float[] numbers(JsonNode list) {
    return JSON.convertValue(list, float[].class);
  }

  private static Dataset<Batch<Row>> batches(String... features) {
    Row all = Row.of(Y, LongTensor.wrap(JSON.convertValue(keras.get("y"), long[].class)));
    for (String feature : features) {
      all = all.with(feature, FloatTensor.wrap(numbers(keras.get(feature)), 35, 6));
    }
    return Dataset.fromTensorSlices(all).batch(7);
  }

  private static void assertClose(List<FloatTensor> weights, JsonNode expected) {
    assertThat(weights).hasSameSizeAs(expected);
    for (int w = 0; w < weights.size(); w++) {
      assertThat(weights.get(w).toArray())
          .as("weight %d", w)
          .containsExactly(numbers(expected.get(w)), within(1e-4f));
    }
  }

  private static void assertMatches(
      String name, String feature, Fit fit, Optimizer optimizer, Layer... body) {
    Model model =
        Sequential.of(Stream.concat(Stream.of(body), Stream.of(dense(3, SOFTMAX))).toList())
            .compile(optimizer, SPARSE_CATEGORICAL_CROSSENTROPY);
    try (Trainer trainer = MirroredStrategy.onCpus(2).trainer(model)) {
      trainer.setWeights(
          keras
              .get(name)
              .get("before")
              .valueStream()
              .map(weight ->
                  FloatTensor.wrap(
                      numbers(weight.get("values")),
                      JSON.convertValue(weight.get("shape"), int[].class)))
              .toList());
      trainer.fit(batches(feature), Y, fit);
      assertClose(trainer.weights(), keras.get(name).get("after"));
    }
  }

  @Test
  void twentyStepsOfADenseModelMatch() {
    assertMatches("dense", "x", epochs(4), adam(), dense(5, RELU));
  }

  @Test
  void batchNormalizationMomentumClippingAndClassWeightsMatch() {
    assertMatches(
        "normalised",
        "x",
        epochs(4).classWeights(Map.of(0, 3.0, 2, 0.5)),
        Optimizer.sgd(1, 0.9)
            .withSchedule(Schedule.exponentialDecay(0.1, 5, 0.5))
            .withClipNorm(0.5),
        dense(5, Activation.TANH),
        Layer.batchNormalization(),
        Layer.activation(RELU));
  }

  @Test
  void embeddingAdamWAndAWarmCosineMatch() {
    assertMatches(
        "embedded",
        "words",
        epochs(4),
        Optimizer.adamW(1, 0.1)
            .withSchedule(Schedule.cosineDecay(0.01, 15).withWarmup(3))
            .withClipValue(0.02),
        Layer.embedding(50, 4),
        Layer.globalAveragePooling1D());
  }

  private static List<FloatTensor> trainOwn(Strategy strategy, Fit fit) {
    try (Trainer trainer = strategy.trainer(Model.fromKeras(folder + "/recurrent"))) {
      trainer.fit(batches("x", "words"), Y, fit.validation(batches("x", "words")));
      trainer.export(folder + "/trained");
      return trainer.weights();
    }
  }

  @Test
  void aUsersOwnModelTrainsUnderEitherStrategyResumesAndLoadsInPython() throws Exception {
    JsonNode expected = keras.get("recurrent").get("after");
    var losses = new ConcurrentSkipListMap<Long, Epoch>();
    Fit fit =
        epochs(4)
            .checkpoints(folder + "/checkpoints")
            .tensorBoard(folder + "/logs")
            .onEpoch(epoch -> losses.put(epoch.training().epoch() - 1, epoch));
    trainOwn(MirroredStrategy.onCpus(3), fit.maxSteps(7));
    var addresses = new ArrayBlockingQueue<String>(1);
    var own = new ArrayBlockingQueue<String>(1);
    Function<Integer, List<FloatTensor>> worker =
        w -> {
          Cluster cluster =
              Cluster.discovered(
                  "127.0.0.1",
                  w,
                  "a secret for the tests",
                  address -> {
                    (w == 0 ? addresses : own).add(address);
                    return w == 0 ? List.of(address, take(own)) : List.of(take(addresses), address);
                  });
          try (var strategy = MultiWorkerMirroredStrategy.join(cluster)) {
            return trainOwn(strategy, fit);
          }
        };
    var second = new FutureTask<>(() -> worker.apply(1));
    new Thread(second).start();
    List<FloatTensor> weights = worker.apply(0);
    assertThat(second.get()).isEqualTo(weights);
    assertClose(weights, expected);
    JsonNode loaded = ask("after");
    assertClose(weights, loaded.get("weights"));
    assertThat(losses)
        .hasSize(4)
        .allSatisfy((number, epoch) -> {
          assertThat(numbers(loaded.at("/losses/train/" + number)))
              .containsExactly(number, (float) epoch.training().score().loss());
          assertThat(numbers(loaded.at("/losses/validation/" + number)))
              .containsExactly(number, (float) epoch.validation().orElseThrow().loss());
        });
    try (Predictor model = Predictor.load(folder + "/trained")) {
      assertClose(
          List.of(Tensor.stack(model.predict(batches("x", "words")).toList())),
          JSON.createArrayNode().add(loaded.get("served")));
    }
  }

  private static String take(BlockingQueue<String> queue) {
    try {
      return queue.take();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  @Test
  void theCommandLineTrainsAUsersOwnModel() throws IOException {
    String data = Run.ROOT + "/data/fashion-mnist/";
    assertThat(
            Run.of(
                    "train",
                    data + "train-*",
                    "--validation",
                    data + "test-*",
                    "--model",
                    folder + "/pictures",
                    "--replicas",
                    2,
                    "--epochs",
                    2,
                    "--out",
                    folder + "/run")
                .json()
                .get("validation_accuracy")
                .asDouble())
        .isGreaterThan(0.7);
    assertThat(
            Run.of("predict", folder + "/run", data + "test-*", "--keep", "label")
                .ok()
                .out()
                .lines()
                .filter(line -> line.matches(".\"label\":(\\d),\"prediction\":\"\\1\".*")))
        .hasSizeGreaterThan(700);
    Run.of(
            "train",
            data + "train-*",
            "--model",
            folder + "/pictures",
            "--image-size",
            9,
            "--out",
            folder + "/other")
        .fails("float32[14, 14, 1]", "[9, 9, 1]");
  }
}
