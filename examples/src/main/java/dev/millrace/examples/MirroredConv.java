package dev.millrace.examples;

import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.conv2D;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Layer.globalAveragePooling2D;
import static dev.millrace.train.Loss.SPARSE_CATEGORICAL_CROSSENTROPY_FROM_LOGITS;
import static dev.millrace.train.Metric.ACCURACY;
import static dev.millrace.train.Optimizer.adam;

import dev.millrace.image.ImageFolder;
import dev.millrace.image.Images;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.Sequential;

/// Trains a convolutional model on every GPU, or on some logical CPUs, with 32 images for each.
/// Takes a folder of up to ten classes and, for CPUs, their number.
public final class MirroredConv {
  private MirroredConv() {}

  public static void main(String[] args) {
    var strategy =
        args.length > 1
            ? MirroredStrategy.onCpus(Integer.parseInt(args[1]))
            : MirroredStrategy.create();

    var train =
        ImageFolder.of(args[0])
            .dataset()
            .map(Images.decoder("image").resize(224, 224).rescale(1 / 255.0))
            .globalShuffle()
            .batch(strategy.globalBatchSize(32))
            .prefetch();

    var model =
        Sequential.of(conv2D(32, 3, RELU), globalAveragePooling2D(), dense(10))
            .compile(adam(), SPARSE_CATEGORICAL_CROSSENTROPY_FROM_LOGITS, ACCURACY);

    try (var trainer = strategy.trainer(model)) {
      trainer.fit(train, ImageFolder.LABEL, epochs(3).onEpoch(System.out::println));
    }
  }
}
