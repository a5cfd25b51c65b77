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

import dev.millrace.csv.Csv;
import dev.millrace.tensor.Feature;
import dev.millrace.train.ModelInput;
import dev.millrace.train.Sequential;
import dev.millrace.train.Strategy;

/// Trains on Titanic's passengers, whose columns are text and numbers with gaps. Takes the training
/// file and the file to evaluate on.
public final class Tabular {
  private Tabular() {}

  public static void main(String[] args) {
    var survived = int64("survived");
    var reader =
        Csv.reader()
            .columns(
                survived,
                Feature.bytes("sex"),
                Feature.bytes("deck").withDefault(""),
                floats("fare"),
                floats("age").withDefault(Double.NaN));
    var train = reader.read(args[0]);
    var model =
        Sequential.of(dense(32, RELU), dense(2, SOFTMAX))
            .inputs(ModelInput.adapt(train, "sex", "deck", "fare", "age"))
            .compile(adam(0.01), SPARSE_CATEGORICAL_CROSSENTROPY, ACCURACY);
    try (var trainer = Strategy.oneDevice().trainer(model)) {
      trainer.fit(train.globalShuffle().batch(32), survived, epochs(10));
      System.out.println(trainer.evaluate(reader.read(args[1]).batch(64), survived));
    }
  }
}
