package dev.millrace.train;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Dataset;
import dev.millrace.csv.Csv;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DivergenceTest {
  private static final Feature<FloatTensor> LABEL = Feature.floats("label");
  private static final Model MODEL =
      Sequential.of(Layer.dense(8, Activation.RELU), Layer.dense(2, Activation.SOFTMAX))
          .compile(Optimizer.adam(0.01), Loss.SPARSE_CATEGORICAL_CROSSENTROPY);
  @TempDir Path folder;

  /// Lines 22 and 23 have the odd value. Their labels differ, so the model is wrong about one of
  /// them.
  private Dataset<Batch<Row>> batches(String odd) {
    DataFile file = DataFile.of(folder.resolve(odd + ".csv"));
    file.write(
        ("w,x,label\n"
                + IntStream.range(0, 40)
                    .mapToObj(i -> "1," + (i / 2 == 10 ? odd : "0.5") + "," + i % 2 + "\n")
                    .collect(joining()))
            .getBytes(UTF_8));
    return Csv.read(file.path(), Feature.floats("w"), Feature.floats("x"), LABEL).batch(8);
  }

  @ParameterizedTest
  @ValueSource(strings = {"nan", "inf", "3e38"})
  void fitStopsBeforeTheStepAndNamesTheFeatureAndTheLine(String odd) {
    for (Strategy strategy : List.of(Strategy.oneDevice(), MirroredStrategy.onCpus(2))) {
      String checkpoints = folder + "/" + strategy.replicas();
      try (Trainer trainer = strategy.trainer(MODEL);
          Trainer twoSteps = strategy.trainer(MODEL)) {
        assertThatThrownBy(() ->
                trainer.fit(
                    batches(odd), LABEL, Fit.epochs(1).checkpoints(checkpoints).checkpointEvery(1)))
            .isInstanceOf(ArithmeticException.class)
            .hasMessageContainingAll("step 3", odd + ".csv, line 22")
            .hasMessageFindingMatch("['\\[]x['\\]]");
        twoSteps.fit(batches("0.5"), LABEL, Fit.epochs(1).maxSteps(2));
        assertThat(trainer.weights()).isEqualTo(twoSteps.weights());
      }
      assertThat(DataFile.of(checkpoints).walk())
          .extracting(DataFile::name)
          .containsExactly("step-1", "step-2");
    }
  }

  @Test
  void nanInValidationDataAndInWeightsIsRefused() {
    try (Trainer trainer = Strategy.oneDevice().trainer(MODEL)) {
      assertThatThrownBy(
              () -> trainer.fit(batches("0.5"), LABEL, Fit.epochs(1).validation(batches("nan"))))
          .hasMessageContainingAll("evaluate", "[x]", "line 22");
      trainer.setWeights(
          trainer.weights().stream().map(weight -> weight.map(_ -> Double.NaN)).toList());
      assertThatThrownBy(() -> trainer.export(folder + "/model"))
          .hasMessageContaining("not finite");
      assertThat(folder.resolve("model")).doesNotExist();
    }
  }
}
