package dev.millrace.train.metric;

import dev.millrace.tensor.FloatTensor;
import java.util.Map;

/// Compares a model's outputs with the labels, in bounded memory.
public interface Scorer {
  String LOSS = "loss";
  String ACCURACY = "accuracy";

  /// Before a metric's name, it names the score of always guessing the commonest class, or the
  /// mean.
  String BASELINE = "baseline_";

  /// Adds a batch, whose labels have been checked.
  void add(FloatTensor outputs, FloatTensor labels, Sums sums);

  /// Returns the number of examples that have been added.
  long examples(Sums sums);

  /// Returns the mean loss, which is faster to find than all the results.
  double loss(Sums sums);

  /// Returns each metric that is defined on these examples, and its baseline.
  Map<String, Double> results(Sums sums);
}
