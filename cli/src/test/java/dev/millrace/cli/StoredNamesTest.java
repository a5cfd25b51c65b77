package dev.millrace.cli;

import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int64;
import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Layer.conv2D;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Layer.dropout;
import static dev.millrace.train.Layer.globalAveragePooling2D;
import static dev.millrace.train.Layer.maxPooling2D;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.image.ImageStep;
import dev.millrace.image.Images;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.Examples;
import dev.millrace.train.Layer;
import dev.millrace.train.Optimizer;
import dev.millrace.train.Schedule;
import dev.millrace.train.Sequential;
import java.util.List;
import org.junit.jupiter.api.Test;

/// Checkpoints know parsers, image steps and models by their descriptions. If one of these changes,
/// stored checkpoints are refused as another pipeline's or model's.
class StoredNamesTest {

  @Test
  void anInputCheckpointOfVersionOneKnowsEveryParserAndImageStep() {
    ImageStep all =
        Images.decoder("image")
            .channels(3)
            .fastDct()
            .exifRotation()
            .scaledDecoding()
            .resizeShorterSide(9)
            .resize(8, 8)
            .resizeAntialiased(7, 7)
            .padTo(9, 9)
            .centerCrop(8, 8)
            .randomCrop(7, 7)
            .randomResizedCrop(6, 6)
            .randomFlip()
            .randomFlipVertically()
            .randomBrightness(0.1)
            .randomContrast(0.5, 1)
            .colorJitter(0.1, 0.1, 0.1, 0.1)
            .toUint8();
    ImageStep scale =
        Images.transformer("image")
            .rescale(2, 1)
            .normalize(new double[] {1, 2, 3}, new double[] {1, 2, 3})
            .channelsFirst();
    Dataset<byte[]> none = Dataset.from(List.of());
    Dataset<Row> rows =
        none.map(
                Examples.parser(
                    Feature.bytes("image"),
                    floats("x", 2).withDefault(1.0),
                    int64("n").variableLength()))
            .map(all)
            .map(scale)
            .concatenate(
                none.map(Examples.sequenceParser(List.of(int64("n")), List.of(floats("x")))));
    try (DatasetIterator<Row> pass = rows.iterator()) {
      assertThat(pass.checkpoint().toBytes())
          .asBase64Encoded()
          .isEqualTo(
              "AU1JTExSQUNFLUlOUFVUegAAAAAAAAATiYZ4dAMAAAABAAAADgAAAAAAAAAAAAAAAAAAAAAHAAAAAAAAAEQXYAX44xhi+dy2svv8/pDdhjLpY9QHiVi6E4yN/Axufp0F3lCzykoqN2hgimp/5H6dBd5Qs8pKAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAOsRKL");
    }
  }

  @Test
  void aTrainingCheckpointOfVersionOneKnowsEveryLayerAndOptimizer() {
    assertThat(
            Sequential.of(
                conv2D(2, 3),
                maxPooling2D(2),
                Layer.batchNormalization(),
                Layer.activation(RELU),
                globalAveragePooling2D(),
                Layer.embedding(9, 2),
                Layer.globalAveragePooling1D(),
                Layer.flatten(),
                dropout(0.5),
                Layer.rescaling(2, 1),
                dense(2)))
        .hasToString(
            "conv2D(2, 3, 1, VALID, LINEAR) -> maxPooling2D(2) -> batchNormalization -> activation(RELU) -> globalAveragePooling2D -> embedding(9, 2) -> globalAveragePooling1D -> flatten -> dropout(0.5) -> rescaling(2.0, 1.0) -> dense(2, LINEAR)");
    assertThat(
            List.of(
                Optimizer.adamW(0.1, 0.5)
                    .withClipNorm(1)
                    .withSchedule(Schedule.cosineDecay(0.1, 9).withWarmup(2)),
                Optimizer.sgd(0.1, 0.5)
                    .withClipValue(2)
                    .withSchedule(Schedule.exponentialDecay(0.1, 9, 0.5))))
        .hasToString(
            "[adam(cosineDecay(0.1, 9) after 2, decay 0.5, norm 1.0), sgd(exponentialDecay(0.1, 9, 0.5), momentum 0.5, value 2.0)]");
  }
}
