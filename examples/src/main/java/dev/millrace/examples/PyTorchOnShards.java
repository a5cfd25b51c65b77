package dev.millrace.examples;

import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int64;

import ai.djl.Model;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Blocks;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.evaluator.Accuracy;
import ai.djl.training.listener.TrainingListener;
import ai.djl.training.loss.Loss;
import ai.djl.translate.TranslateException;
import dev.millrace.djl.DjlDataset;
import dev.millrace.image.Images;
import dev.millrace.tensor.Feature;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.util.List;

/// Trains a PyTorch model through DJL on 28 x 28 grey images. Takes the shards, such as
/// `data/fashion-mnist/train-*`.
public final class PyTorchOnShards {
  private PyTorchOnShards() {}

  public static void main(String[] args) throws IOException, TranslateException {
    var label = int64("label");
    var batches =
        TfRecords.read(args[0])
            .map(Examples.parser(Feature.bytes("image"), label))
            .map(Images.decoder("image").channels(1).rescale(1 / 255.0))
            .globalShuffle()
            .batch(32)
            .prefetch();

    var settings =
        new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss())
            .addEvaluator(new Accuracy())
            .addTrainingListeners(TrainingListener.Defaults.basic());
    try (var model = Model.newInstance("mlp", "PyTorch")) {
      model.setBlock(
          new SequentialBlock()
              .add(Blocks.batchFlattenBlock())
              .add(Linear.builder().setUnits(128).build())
              .add(Activation.reluBlock())
              .add(Linear.builder().setUnits(10).build()));
      try (var trainer = model.newTrainer(settings)) {
        trainer.initialize(new Shape(1, 28, 28, 1));
        EasyTrain.fit(
            trainer, 3, DjlDataset.of(batches, List.of(floats("image")), List.of(label)), null);
        System.out.println(
            "accuracy " + trainer.getTrainingResult().getTrainEvaluation("Accuracy"));
      }
    }
  }
}
