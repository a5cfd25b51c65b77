package dev.millrace.train;

import static dev.millrace.train.Activation.SOFTMAX;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.dense;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Dataset;
import dev.millrace.csv.Csv;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ModelInputTest {
  @TempDir Path folder;

  private Dataset<Row> table(String text) throws IOException {
    return Csv.read(Files.writeString(folder.resolve("a.csv"), text).toString());
  }

  @Test
  void adaptLearnsScalesFlagsAndVocabularies() throws IOException {
    Dataset<Row> rows =
        table(
            "age,town,time,one\n1,b,1700000001,5\n,a,1700000003,5\n5,c,1700000001,5\n3,c,1700000003,5\n");
    assertThat(ModelInput.adapt(rows, "age", "town", "time", "one"))
        .map(input -> input.encoding)
        .isEqualTo(
            Stream.of(
                    ModelInput.standardized(
                            "age", FloatTensor.of(3), FloatTensor.of((float) Math.sqrt(8 / 3.0)))
                        .withMissingFlag(),
                    ModelInput.oneHot("town", List.of("c", "a", "b")),
                    ModelInput.standardized(
                        "time", DoubleTensor.of(1_700_000_002), DoubleTensor.of(1)),
                    ModelInput.standardized("one", FloatTensor.of(5), FloatTensor.of(1)))
                .map(input -> input.encoding)
                .toList());
    assertThatThrownBy(() -> ModelInput.adapt(rows, "twon"))
        .hasMessageContainingAll("a.csv, line 2", "did you mean 'town'");
  }

  @Test
  void mistakesAreNamed() {
    Model model = TrainerTest.classifier(dense(2, SOFTMAX));
    var holes =
        TrainerTest.rows(4, 1).map(row -> row.with("age", FloatTensor.scalar(Float.NaN))).batch(4);
    try (Trainer trainer = Strategy.oneDevice().trainer(model)) {
      assertThatThrownBy(() -> trainer.fit(holes, TrainerTest.LABEL, epochs(1).checkpointEvery(1)))
          .hasMessageContaining("needs a folder");
      assertThatThrownBy(() -> trainer.fit(holes, TrainerTest.LABEL, epochs(1)))
          .hasMessageContaining("NaN or infinite values in [age]");
    }
    assertThat(FloatTensor.of(1, 3, 3, 2).argmax()).isEqualTo(1);
    assertThatThrownBy(FloatTensor.of(1, Float.NaN)::argmax).hasMessageContaining("value 1 is NaN");
  }
}
