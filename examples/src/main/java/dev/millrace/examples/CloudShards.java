package dev.millrace.examples;

import static dev.millrace.Parallelism.AUTOTUNE;
import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int64;
import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Activation.SOFTMAX;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Loss.SPARSE_CATEGORICAL_CROSSENTROPY;
import static dev.millrace.train.Metric.ACCURACY;
import static dev.millrace.train.Optimizer.adam;

import dev.millrace.Dataset;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.train.Sequential;
import dev.millrace.train.Strategy;

/// Trains from shards in a bucket, and resumes if it was stopped. Takes a folder such as
/// `gs://bucket/job` that holds `train-*`, with 16 `features` and a `label` of 0 or 1.
public final class CloudShards {
  private CloudShards() {}

  public static void main(String[] args) {
    var label = int64("label");
    var train =
        Dataset.listFiles(args[0] + "/train-*")
            .shuffleAll()
            .interleave(TfRecords::read, AUTOTUNE)
            .map(Examples.parser(floats("features", 16), label))
            .shuffle(10_000)
            .batch(64)
            .prefetch();

    var model =
        Sequential.of(dense(32, RELU), dense(2, SOFTMAX))
            .compile(adam(), SPARSE_CATEGORICAL_CROSSENTROPY, ACCURACY);

    try (var trainer = Strategy.oneDevice().trainer(model)) {
      trainer.fit(
          train,
          label,
          epochs(3).checkpoints(args[0] + "/checkpoints").onEpoch(System.out::println));
      trainer.export(args[0] + "/saved_model");
    }
  }
}
