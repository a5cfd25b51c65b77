package dev.millrace.examples;

import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int64;
import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Activation.SOFTMAX;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Loss.SPARSE_CATEGORICAL_CROSSENTROPY;
import static dev.millrace.train.Metric.ACCURACY;
import static dev.millrace.train.Optimizer.adam;

import dev.millrace.spark.SparkTfRecords;
import dev.millrace.spark.SparkWorkers;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import dev.millrace.train.Cluster;
import dev.millrace.train.MultiWorkerMirroredStrategy;
import dev.millrace.train.Sequential;
import java.io.IOException;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/// A job for `spark-submit`: writes a DataFrame as TFRecord, and trains on it with two workers.
/// Takes an empty folder that every executor can reach.
public final class SparkJob {
  private SparkJob() {}

  public static void main(String[] args) throws IOException {
    String folder = args[0];
    try (SparkSession spark = SparkSession.builder().appName("Millrace example").getOrCreate()) {
      var frame =
          spark
              .range(0, 8000, 1, 4)
              .selectExpr("array(float(randn(1)), float(randn(2))) as features")
              .selectExpr("features", "features[0] > features[1] as label");
      SparkTfRecords.write(frame, folder + "/records");

      // Only the lambda and the folder's name travel. Each worker builds the dataset and the model.
      double accuracy =
          SparkWorkers.on(JavaSparkContext.fromSparkContext(spark.sparkContext()), 2)
              .run(cluster -> train(cluster, folder));
      System.out.println("accuracy " + accuracy);
    }
  }

  private static double train(Cluster cluster, String folder) {
    var label = int64("label");
    var model =
        Sequential.of(dense(32, RELU), dense(2, SOFTMAX))
            .compile(adam(0.01), SPARSE_CATEGORICAL_CROSSENTROPY, ACCURACY);
    try (var strategy = MultiWorkerMirroredStrategy.join(cluster);
        var trainer = strategy.trainer(model)) {
      var batches =
          TfRecords.read(folder + "/records")
              .globalShuffle()
              .map(Examples.parser(floats("features", 2), label))
              .batch(strategy.globalBatchSize(64))
              .prefetch();
      var history = trainer.fit(batches, label, epochs(2).checkpoints(folder + "/checkpoints"));
      trainer.export(folder + "/saved_model");
      return history.getLast().training().score().accuracy().orElseThrow();
    }
  }
}
