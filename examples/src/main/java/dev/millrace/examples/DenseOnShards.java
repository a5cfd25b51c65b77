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

/// Trains a small classifier on shards of 16 floats and a label. Takes a glob and a folder to
/// export to.
public final class DenseOnShards {
  private DenseOnShards() {}

  public static void main(String[] args) {
    var strategy = Strategy.oneDevice();
    var features = floats("features", 16);
    var label = int64("label");

    var train =
        Dataset.listFiles(args[0])
            .interleave(TfRecords::read, AUTOTUNE)
            .map(Examples.parser(features, label))
            .shuffle(10_000)
            .batch(64 * strategy.replicas())
            .prefetch();

    var model =
        Sequential.of(dense(32, RELU), dense(2, SOFTMAX))
            .compile(adam(), SPARSE_CATEGORICAL_CROSSENTROPY, ACCURACY);

    try (var trainer = strategy.trainer(model)) {
      trainer.fit(train, label, epochs(3).onEpoch(System.out::println));
      trainer.export(args[1]);
    }
  }
}
