package dev.millrace.train;

import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int64;
import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Activation.SIGMOID;
import static dev.millrace.train.Activation.SOFTMAX;
import static dev.millrace.train.Activation.TANH;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.conv2D;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Layer.dropout;
import static dev.millrace.train.Layer.flatten;
import static dev.millrace.train.Layer.maxPooling2D;
import static dev.millrace.train.Loss.BINARY_CROSSENTROPY;
import static dev.millrace.train.Loss.BINARY_CROSSENTROPY_FROM_LOGITS;
import static dev.millrace.train.Loss.MEAN_SQUARED_ERROR;
import static dev.millrace.train.Loss.SPARSE_CATEGORICAL_CROSSENTROPY;
import static dev.millrace.train.Loss.SPARSE_CATEGORICAL_CROSSENTROPY_FROM_LOGITS;
import static dev.millrace.train.Optimizer.adam;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Dataset;
import dev.millrace.Split;
import dev.millrace.error.DataException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TrainerTest {
  static final Feature<FloatTensor> X = floats("x");
  static final Feature<LongTensor> LABEL = int64("label");

  /// Rows whose label says whether the first value is positive.
  static Dataset<Row> rows(int count, int... shape) {
    var random = new Random(5);
    return Dataset.from(
        Stream.generate(
                () -> {
                  FloatTensor x =
                      FloatTensor.wrap(new float[Shape.of(shape).size()], shape)
                          .map(_ -> random.nextGaussian());
                  return Row.of(X, x, LABEL, LongTensor.scalar(x.toArray()[0] > 0 ? 1 : 0));
                })
            .limit(count)
            .toList());
  }

  static Model classifier(Layer... layers) {
    return Sequential.of(layers)
        .compile(Optimizer.adam(0.01), SPARSE_CATEGORICAL_CROSSENTROPY, Metric.ACCURACY);
  }

  static Stream<Model> models() {
    Optimizer adam = Optimizer.adam(0.02);
    return Stream.of(
        classifier(dense(8, RELU), dropout(0.1), dense(2, SOFTMAX)),
        Sequential.of(dense(2))
            .compile(
                Optimizer.sgd(0.5), SPARSE_CATEGORICAL_CROSSENTROPY_FROM_LOGITS, Metric.ACCURACY),
        Sequential.of(dense(4, TANH), dense(1, SIGMOID))
            .compile(adam, BINARY_CROSSENTROPY, Metric.ACCURACY),
        Sequential.of(dense(1)).compile(adam, BINARY_CROSSENTROPY_FROM_LOGITS, Metric.ACCURACY));
  }

  @ParameterizedTest
  @MethodSource("models")
  void learnsASeparableProblem(Model model) {
    Split<Row> data = rows(1200, 4).split(0.25);
    try (Trainer trainer = Strategy.oneDevice().trainer(model)) {
      List<Epoch> history =
          trainer.fit(
              data.train().shuffle(500).batch(32),
              LABEL,
              epochs(6).validation(data.validation().batch(50)));
      assertThat(history).hasSize(6);
      assertThat(history.getLast().validation().orElseThrow().accuracy().orElseThrow())
          .isGreaterThan(0.95);
      assertThat(history.getLast().training().score().examples()).isEqualTo(data.train().count());
      assertThat(trainer.predict(data.validation().batch(7)).count())
          .isEqualTo(data.validation().count());
    }
  }

  @Test
  void takesTheStepThatArithmeticGives() {
    var y = floats("y");
    var batch =
        Dataset.fromTensorSlices(Row.of(X, FloatTensor.of(1, 3), y, FloatTensor.of(2, 2))).batch(2);
    try (Trainer trainer =
        Strategy.oneDevice()
            .trainer(Sequential.of(dense(1)).compile(Optimizer.sgd(0.125), MEAN_SQUARED_ERROR))) {
      trainer.setWeights(List.of(FloatTensor.of(2).reshape(1, 1), FloatTensor.of(0)));
      // The errors are 0 and 4, so the gradients are 12 for the kernel and 4 for the bias.
      assertThat(trainer.fit(batch, y, epochs(1)).getFirst().training().score().loss())
          .isEqualTo(8);
      assertThat(trainer.weights())
          .containsExactly(FloatTensor.of(0.5f).reshape(1, 1), FloatTensor.of(-0.5f));
    }
  }

  @Test
  void theResultDoesNotDependOnTheNumberOfReplicas() {
    Model model =
        classifier(conv2D(3, 3, RELU), maxPooling2D(2), flatten(), dropout(0.3), dense(2, SOFTMAX));
    // Batches of 5 over 4 replicas are 2, 2, 1 and 0.
    Dataset<Batch<Row>> batches = rows(48, 6, 6, 1).batch(5);
    try (Trainer one = Strategy.oneDevice().trainer(model);
        Trainer four = MirroredStrategy.onCpus(4).trainer(model)) {
      double loss = one.fit(batches, LABEL, epochs(2)).getLast().training().score().loss();
      assertThat(four.fit(batches, LABEL, epochs(2)).getLast().training().score().loss())
          .isCloseTo(loss, within(1e-5));
      for (int w = 0; w < one.weights().size(); w++) {
        assertThat(four.weights().get(w).toArray())
            .containsExactly(one.weights().get(w).toArray(), within(1e-5f));
      }
      assertThat(four.model.engine().weights(3)).isEqualTo(four.weights());
    }
  }

  /// Checkpoints store this text. If it changes, they are refused as another model's.
  @Test
  void everyLayerAndOptimizerKeepsItsIdentifierOfVersionOne() {
    Sequential all =
        Sequential.of(
            conv2D(2, 3),
            maxPooling2D(2),
            Layer.batchNormalization(),
            Layer.activation(RELU),
            Layer.globalAveragePooling2D(),
            Layer.embedding(9, 2),
            Layer.globalAveragePooling1D(),
            flatten(),
            dropout(0.5),
            Layer.rescaling(2, 1),
            dense(2));
    String layers =
        "conv2D(2, 3, 1, VALID, LINEAR) -> maxPooling2D(2) -> batchNormalization -> activation(RELU) -> globalAveragePooling2D -> embedding(9, 2) -> globalAveragePooling1D -> flatten -> dropout(0.5) -> rescaling(2.0, 1.0) -> dense(2, LINEAR)";
    assertThat(
            all.compile(
                    Optimizer.adamW(0.1, 0.5)
                        .withClipNorm(1)
                        .withSchedule(Schedule.cosineDecay(0.1, 9).withWarmup(2)),
                    MEAN_SQUARED_ERROR)
                .definition
                .id())
        .isEqualTo(
            layers
                + ", adam(cosineDecay(0.1, 9) after 2, decay 0.5, norm 1.0), MEAN_SQUARED_ERROR");
    assertThat(
            all.compile(
                    Optimizer.sgd(0.1, 0.5)
                        .withClipValue(2)
                        .withSchedule(Schedule.exponentialDecay(0.1, 9, 0.5)),
                    BINARY_CROSSENTROPY)
                .definition
                .id())
        .isEqualTo(
            layers
                + ", sgd(exponentialDecay(0.1, 9, 0.5), momentum 0.5, value 2.0), BINARY_CROSSENTROPY");
  }

  @Test
  void theExportedModelHasTheTrainedWeights(@TempDir Path folder) throws IOException {
    Batch<Row> batch = rows(3, 4).batch(3).first();
    try (Trainer trainer =
        Strategy.oneDevice().trainer(classifier(dense(4, RELU), dropout(0.5), dense(2, SOFTMAX)))) {
      for (int round = 0; round < 2; round++) {
        trainer.fit(rows(64, 4).batch(8), LABEL, epochs(1));
        trainer.export(folder + "/model");
      }
      try (Predictor saved = Predictor.load(folder + "/model")) {
        assertThat(saved.inputs()).map(Object::toString).containsExactly(floats("x", 4).toString());
        assertThat(saved.predict(batch).toArray())
            .containsExactly(trainer.predict(batch).toArray(), within(1e-6f));
      }
      Files.writeString(folder.resolve("model/notes.txt"), "mine");
      assertThatThrownBy(() -> trainer.export(folder + "/model"))
          .hasMessageContaining("other files");
      assertThatThrownBy(() -> trainer.export(folder + "/model/notes.txt"))
          .hasMessageContaining("other files");
      assertThat(folder.resolve("model/notes.txt")).hasContent("mine");
      assertThat(folder.toFile().list()).containsExactly("model");
      DataFile.of(folder + "/site/assets/logo.png").write(new byte[1]);
      assertThatThrownBy(() -> trainer.export(folder + "/site"))
          .hasMessageContaining("other files");
    }
  }

  @Test
  void encodingsAreInsideTheModel() {
    var word = Feature.bytes("word");
    var batch =
        Dataset.fromTensorSlices(
                Row.of(X, FloatTensor.of(14, Float.NaN), word, BytesTensor.of("é", "new"))
                    .with(LABEL, LongTensor.of(0, 0)))
            .batch(2);
    Sequential stack =
        Sequential.of(dense(1))
            .inputs(
                List.of(
                    ModelInput.standardized("x", FloatTensor.scalar(10), FloatTensor.scalar(2))
                        .withMissingFlag(),
                    ModelInput.oneHot("word", List.of("a", "é"))));
    try (Trainer trainer =
        Strategy.oneDevice().trainer(stack.compile(Optimizer.adam(), MEAN_SQUARED_ERROR))) {
      trainer.setWeights(
          List.of(FloatTensor.of(1, 10, 100, 1000).reshape(4, 1), FloatTensor.of(0)));
      trainer.evaluate(batch, LABEL);
      assertThat(trainer.predict(batch.first()).toArray()).containsExactly(1002, 10);
    }
  }

  @Test
  void earlyStoppingEndsWithTheBestWeights() {
    // The validation labels are the opposite ones, so each epoch is worse than the last.
    Dataset<Batch<Row>> opposite =
        rows(64, 4)
            .map(row -> row.with(LABEL, LongTensor.scalar(1 - row.get(LABEL).get())))
            .batch(64);
    try (Trainer trainer = Strategy.oneDevice().trainer(classifier(dense(2, SOFTMAX)))) {
      trainer.setWeights(List.of(FloatTensor.wrap(new float[8], 4, 2), FloatTensor.of(0, 0)));
      List<Epoch> history =
          trainer.fit(
              rows(64, 4).batch(8),
              LABEL,
              epochs(9).validation(opposite).earlyStopping(2).restoreBestWeights());
      assertThat(history).hasSize(3);
      assertThat(trainer.evaluate(opposite, LABEL).loss())
          .isEqualTo(history.getFirst().validation().orElseThrow().loss());
      assertThat(
              trainer.fit(
                  opposite, LABEL, epochs(9).stopWhen(epoch -> epoch.training().epoch() == 5)))
          .hasSize(2);
    }
  }

  @Test
  void aWordOutsideTheVocabularyIsAnError() {

    assertThatThrownBy(() ->
            fit(
                Sequential.of(Layer.embedding(3, 2), flatten(), dense(2, SOFTMAX))
                    .compile(adam(), SPARSE_CATEGORICAL_CROSSENTROPY),
                Dataset.of(Row.of(X, FloatTensor.of(1, 3), LABEL, LongTensor.scalar(0))),
                LABEL))
        .isInstanceOf(DataException.class)
        .hasMessageContaining("3 is not in [0, 3)");
  }

  @Test
  void stepsEndEpochsAndRuns() {
    try (Trainer trainer = Strategy.oneDevice().trainer(classifier(dense(2, SOFTMAX)))) {
      Dataset<Batch<Row>> endless = rows(10, 4).repeat().batch(4);
      assertThatThrownBy(() -> trainer.fit(endless, LABEL, epochs(1)))
          .hasMessageContaining("never ends");
      assertThat(trainer.fit(endless, LABEL, epochs(9).stepsPerEpoch(3).maxSteps(7)))
          .map(epoch -> epoch.training().step())
          .containsExactly(3L, 6L, 7L);
    }
  }

  private static void fit(Model model, Dataset<Row> rows, Feature<?> label) {
    try (Trainer trainer = Strategy.oneDevice().trainer(model)) {
      trainer.fit(rows.batch(4), label, epochs(1));
    }
  }

  @Test
  void mistakesAreNamed() {
    Model model = classifier(dense(2, SOFTMAX));
    assertThatThrownBy(() -> fit(model, rows(4, 4), int64("lable")))
        .hasMessageContaining("no feature 'lable' (did you mean 'label'?); there are [x, label]");
    assertThatThrownBy(
            () -> fit(model, rows(4, 4).map(row -> row.with(LABEL, LongTensor.scalar(2))), LABEL))
        .hasMessageContaining("from 0 to 1");
    assertThatThrownBy(() ->
            fit(model, rows(4, 4).map(row -> row.with(X, row.get(X).map(_ -> Double.NaN))), LABEL))
        .hasMessageContaining("the loss is NaN at step 1");
    assertThatThrownBy(() -> fit(model, rows(0, 4), LABEL)).hasMessageContaining("no batches");
    assertThatThrownBy(() -> fit(classifier(dense(2)), rows(4, 4), LABEL))
        .hasMessageContaining("activation is SOFTMAX, but it is LINEAR");
    assertThatThrownBy(() -> fit(classifier(conv2D(2, 3)), rows(4, 4), LABEL))
        .hasMessageContaining("cannot take examples of shape [4]");
  }
}
