package dev.millrace.examples;

import dev.millrace.auto.Problem;
import dev.millrace.train.Strategy;

/// Lets Millrace choose the encodings, the model and when to stop. Takes the training data, the
/// label's name, and data to evaluate on.
public final class AutoModel {
  private AutoModel() {}

  public static void main(String[] args) {
    var problem = Problem.infer(args[0], args[1]);
    System.out.println(problem);
    try (var trainer = Strategy.oneDevice().trainer(problem.model())) {
      problem.fit(trainer);
      System.out.println(
          trainer.evaluate(problem.validationRows(args[2]).batch(64), problem.label()));
    }
  }
}
