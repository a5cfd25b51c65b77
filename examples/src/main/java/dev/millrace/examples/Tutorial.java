package dev.millrace.examples;

import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Activation.SOFTMAX;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.conv2D;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Layer.globalAveragePooling2D;
import static dev.millrace.train.Layer.maxPooling2D;
import static dev.millrace.train.Loss.SPARSE_CATEGORICAL_CROSSENTROPY;
import static dev.millrace.train.Metric.ACCURACY;
import static dev.millrace.train.Optimizer.adam;

import dev.millrace.Dataset;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.Predictor;
import dev.millrace.train.Sequential;

/// The whole job of `docs/tutorial.md`. Takes a folder of class folders, a folder to work in, the
/// number of epochs, and a folder of new photographs.
public final class Tutorial {
  private Tutorial() {}

  public static void main(String[] args) {
    String work = args[1];
    var photos = ImageFolder.of(args[0]);
    var shards = TfRecords.shards(work + "/shards/photos");
    if (!shards.isWritten()) {
      shards.write(photos.dataset().map(Examples::toBytes));
    }

    var rows =
        TfRecords.read(work + "/shards").map(Examples.parser(ImageFolder.IMAGE, ImageFolder.LABEL));
    var decode = Images.decoder("image");
    var strategy = MirroredStrategy.onCpus(2);
    var train =
        rows.globalShuffle()
            .split(0.2)
            .train()
            .map(decode.randomResizedCrop(64, 64, 0.5, 1).randomFlip().rescale(1 / 255.0))
            .batch(strategy.globalBatchSize(32))
            .prefetch();
    var plain = decode.resize(64, 64).rescale(1 / 255.0);
    var validation = rows.split(0.2).validation().map(plain).batch(64);

    var model =
        Sequential.of(
                conv2D(16, 3, RELU),
                maxPooling2D(2),
                conv2D(32, 3, RELU),
                globalAveragePooling2D(),
                dense(photos.classes().size(), SOFTMAX))
            .compile(adam(0.01), SPARSE_CATEGORICAL_CROSSENTROPY, ACCURACY);
    try (var trainer = strategy.trainer(model)) {
      trainer.fit(
          train,
          ImageFolder.LABEL,
          epochs(Integer.parseInt(args[2]))
              .validation(validation)
              .checkpoints(work + "/checkpoints")
              .onEpoch(System.out::println));
      trainer.export(work + "/saved_model");
    }

    var fresh = ImageFolder.of(args[3]);
    try (var trained = Predictor.load(work + "/saved_model")) {
      Dataset.zip(
              fresh.files(),
              trained.predict(fresh.dataset().map(plain).batch(64)),
              (file, output) -> file.name() + " " + photos.classes().get(output.argmax()))
          .forEach(System.out::println);
    }
  }
}
