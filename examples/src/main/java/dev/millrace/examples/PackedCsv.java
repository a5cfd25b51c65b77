package dev.millrace.examples;

import static dev.millrace.tensor.Feature.floats;
import static dev.millrace.tensor.Feature.int32;
import static dev.millrace.train.Activation.RELU;
import static dev.millrace.train.Fit.epochs;
import static dev.millrace.train.Layer.dense;
import static dev.millrace.train.Loss.BINARY_CROSSENTROPY_FROM_LOGITS;
import static dev.millrace.train.Metric.ACCURACY;
import static dev.millrace.train.Optimizer.adam;

import dev.millrace.csv.Csv;
import dev.millrace.train.Sequential;
import dev.millrace.train.Strategy;

/// Packs the CSV columns `a`, `b` and `c` into one tensor, and predicts `label`. Takes a glob.
public final class PackedCsv {
  private PackedCsv() {}

  public static void main(String[] args) {
    var features = floats("features", 3);
    var label = int32("label");
    var rows = Csv.reader().columns(label).pack(features, "a", "b", "c").read(args[0]).split(0.2);

    var model =
        Sequential.of(dense(16, RELU), dense(1))
            .compile(adam(0.01), BINARY_CROSSENTROPY_FROM_LOGITS, ACCURACY);

    try (var trainer = Strategy.oneDevice().trainer(model)) {
      trainer.fit(rows.train().shuffle(5000).batch(128).prefetch(), label, epochs(3));
      System.out.println(trainer.evaluate(rows.validation().batch(128), label));
    }
  }
}
