package dev.millrace.examples;

import static dev.millrace.train.Fit.epochs;

import dev.millrace.auto.Problem;
import dev.millrace.train.Strategy;

/// Lets Millrace choose the encodings and the model. Takes the training data, the label's name, and
/// data to evaluate on.
public final class AutoModel {
  private AutoModel() {}

  public static void main(String[] args) {
    var problem = Problem.infer(args[0], args[1]);
    System.out.println(problem);
    try (var trainer = Strategy.oneDevice().trainer(problem.model())) {
      trainer.fit(problem.rows().batch(32).prefetch(), problem.label(), epochs(10));
      System.out.println(
          trainer.evaluate(problem.validationRows(args[2]).batch(64), problem.label()));
    }
  }
}
