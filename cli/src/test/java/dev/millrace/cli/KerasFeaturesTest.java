package dev.millrace.cli;

import static dev.millrace.train.Layer.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.Dataset;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.Activation;
import dev.millrace.train.Epoch;
import dev.millrace.train.Fit;
import dev.millrace.train.Loss;
import dev.millrace.train.Metric;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.Model;
import dev.millrace.train.Optimizer;
import dev.millrace.train.Score;
import dev.millrace.train.Sequential;
import dev.millrace.train.Trainer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/// Holds losses, metrics and weights equal to those of Keras' own `fit` on the same batches.
@EnabledIfSystemProperty(named = "millrace.keras", matches = "true")
class KerasFeaturesTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  @TempDir static Path folder;
  private static JsonNode keras;

  @BeforeAll
  static void askKeras() throws Exception {
    assumeTrue(System.getenv("MILLRACE_PYTHON") != null, "MILLRACE_PYTHON is not set");
    Run.ofProcess(
            List.of(
                System.getenv("MILLRACE_PYTHON"),
                "src/test/python/keras_features.py",
                folder.toString()))
        .ok();
    keras = JSON.readTree(folder.resolve("keras.json").toFile());
  }

  private static FloatTensor tensor(JsonNode stored) {
    return FloatTensor.wrap(
        JSON.convertValue(stored.get("values"), float[].class),
        JSON.convertValue(stored.get("shape"), int[].class));
  }

  private static Dataset<Row> rows(JsonNode run) {
    Row all = Row.empty();
    for (String name :
        Stream.of(
                run.get("x").asText(),
                run.get("y").asText(),
                run.get("weighted").asBoolean() ? "w" : null)
            .filter(Objects::nonNull)
            .toList()) {
      all = all.with(name, tensor(keras.get("data").get(name)));
    }
    return Dataset.fromTensorSlices(all);
  }

  private static List<FloatTensor> assertMatches(
      JsonNode run, Trainer trainer, Dataset<Batch<Row>> batches, float tolerance) {
    Fit fit = Fit.epochs(2).validation(batches);
    List<Epoch> epochs =
        trainer.fit(
            batches,
            Feature.floats(run.get("y").asText()),
            run.get("weighted").asBoolean() ? fit.exampleWeights(Feature.floats("w")) : fit);
    for (Map.Entry<String, JsonNode> history : run.get("history").properties()) {
      String name = history.getKey().replace("val_", "");
      for (int e = 0; e < epochs.size(); e++) {
        Score score =
            history.getKey().startsWith("val_")
                ? epochs.get(e).validation().orElseThrow()
                : epochs.get(e).training().score();
        assertThat(name.equals("loss") ? (Double) score.loss() : score.metrics().get(name))
            .as(history.getKey())
            .isCloseTo(history.getValue().get(e).asDouble(), within((double) tolerance));
      }
    }
    List<FloatTensor> weights = trainer.weights();
    for (int w = 0; w < run.get("after").size(); w++) {
      assertThat(weights.get(w).toArray())
          .containsExactly(
              JSON.convertValue(run.get("after").get(w), float[].class), within(tolerance));
    }
    return weights;
  }

  @ParameterizedTest
  @CsvSource({
    "metrics, 3",
    "weighted, 3",
    "masked, 3",
    "frozen, 3",
    "averaged, 2",
    "bfloat16, 1",
    "cudnn, 1"
  })
  void anExportedModelTrainsAsInKeras(String name, int replicas) {
    JsonNode run = keras.get("runs").get(name);
    try (Trainer trainer =
        MirroredStrategy.onCpus(replicas).trainer(Model.fromKeras(folder + "/" + name))) {
      List<FloatTensor> weights =
          assertMatches(run, trainer, rows(run).batch(7), name.equals("bfloat16") ? 2e-3f : 1e-4f);
      if (name.equals("frozen")) {
        assertThat(weights.subList(0, 6))
            .isEqualTo(
                run.get("before").valueStream().limit(6).map(KerasFeaturesTest::tensor).toList());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"train_step", "mixed_float16", "largest"})
  void whatWouldDifferIsRefusedByName(String name) {
    assertThat(keras.get("refusals").get(name).asText()).contains(name);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mae", "huber", "one-hot", "pooled"})
  void ourLossesAndMasksMatch(String name) {
    JsonNode run = keras.get("runs").get(name);
    Optimizer sgd = Optimizer.sgd(0.1);
    Model model =
        switch (name) {
          case "mae" -> Sequential.of(dense(1)).compile(sgd, Loss.MEAN_ABSOLUTE_ERROR, Metric.MAE);
          case "huber" -> Sequential.of(dense(1)).compile(sgd, Loss.HUBER, Metric.MAE);
          case "one-hot" ->
              Sequential.of(dense(3, Activation.SOFTMAX))
                  .compile(sgd, Loss.CATEGORICAL_CROSSENTROPY, Metric.ACCURACY);
          default ->
              Sequential.of(
                      masking(),
                      embedding(20, 3),
                      globalAveragePooling1D(),
                      dense(3, Activation.SOFTMAX))
                  .compile(sgd, Loss.SPARSE_CATEGORICAL_CROSSENTROPY, Metric.ACCURACY);
        };
    Feature<FloatTensor> words = Feature.floats("words").variableLength();
    // Each batch is padded to its own longest row, where Keras' are all padded to 6.
    Dataset<Batch<Row>> batches =
        !name.equals("pooled")
            ? rows(run).batch(7)
            : rows(run)
                .map(row ->
                    row.with(
                        words,
                        DoubleTensor.of(
                                DoubleStream.of(row.get("words").toDoubles().toArray())
                                    .filter(id -> id > 0)
                                    .toArray())
                            .toFloats()))
                .paddedBatch(7);
    try (Trainer trainer = MirroredStrategy.onCpus(2).trainer(model)) {
      trainer.setWeights(run.get("before").valueStream().map(KerasFeaturesTest::tensor).toList());
      assertMatches(run, trainer, batches, 1e-4f);
    }
  }

  @Test
  void theCommandLineGivesTextAndReadsASingleLogitAsTwoClasses() throws IOException {
    Path data =
        Files.writeString(
            folder.resolve("reviews.csv"),
            IntStream.range(0, 60)
                .mapToObj(i ->
                    i + "," + (i % 2 == 0 ? "a good film " + i + ",yes" : "bad film " + i + ",no"))
                .collect(Collectors.joining("\n", "n,review,label\n", "")));
    Run trained = Run.of("train", data, "--model", folder + "/text", "--out", folder + "/run").ok();
    assertThat(trained.err())
        .containsPattern("review .* as it is, as text in the input 'input'")
        .containsPattern("n .* not used");
    JsonNode first =
        JSON.readTree(
            Run.of("predict", folder + "/run", data).ok().out().lines().findFirst().orElseThrow());
    assertThat(first.get("prediction").asText()).isEqualTo("yes");
    assertThat(first.at("/probabilities/yes").asDouble())
        .isGreaterThan(0.5)
        .isCloseTo(1 - first.at("/probabilities/no").asDouble(), within(1e-6));
    assertThat(Run.of("evaluate", folder + "/run", data, "--json").json().get("auc").asDouble())
        .isEqualTo(1);
  }

  @Test
  void theExportChecksAnEmbeddingsIndicesItself() {
    try (Trainer trainer = MirroredStrategy.onCpus(1).trainer(Model.fromKeras(folder + "/cudnn"))) {
      JsonNode run = keras.get("runs").get("cudnn");
      var batches =
          rows(run)
              .map(row -> row.with("words", row.get("words").toFloats().map(_ -> 20)))
              .batch(7);
      assertThatThrownBy(
              () -> trainer.fit(batches, Feature.floats(run.get("y").asText()), Fit.epochs(1)))
          .hasMessageContaining("an index up to 20 is not in [0, 20)");
    }
  }
}
