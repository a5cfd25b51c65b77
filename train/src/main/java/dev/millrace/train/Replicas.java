package dev.millrace.train;

import dev.millrace.Share;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/// This worker's running copies of one model.
interface Replicas extends AutoCloseable {
  /// A worker's share of one step, copied into TensorFlow's memory. It is run once, and closed.
  interface Staged extends AutoCloseable {
    /// Takes step number `step`, from 1, with all workers, and returns the global batch's score.
    ///
    /// @param rows the rows of the global batch
    /// @param shift what to add to each row's place in it
    /// @throws NotFiniteException if the loss or a gradient is not finite; no weight has changed
    ///   then
    Score train(long step, long rows, long shift);

    /// Returns the score on this worker's rows.
    Score evaluate();

    @Override
    void close();
  }

  /// Checks and copies a share, which may be empty. Another thread may do so during a step.
  Staged stage(Share<Row> share, String label, Map<Integer, Double> classWeights);

  /// Checks that `values` can replace variables of these shapes.
  static void requireShapes(List<Shape> shapes, List<? extends Tensor> values) {
    List<Shape> given = values.stream().map(Tensor::shape).toList();
    if (!shapes.equals(given)) {
      throw new IllegalArgumentException(
          "the weights have the shapes " + shapes + ", but these have " + given);
    }
  }

  /// Returns whether the model reads a feature as an input.
  boolean reads(String feature);

  /// Returns whether NaN may stand for a missing value in an input.
  boolean takesNaN(String feature);

  FloatTensor predict(Batch<Row> batch);

  List<FloatTensor> weights(int replica);

  void assign(List<FloatTensor> weights);

  /// Returns the weights and the optimizer's variables.
  List<Tensor> state();

  void restore(List<Tensor> state);

  /// Writes a SavedModel to a new local folder.
  void export(Path folder) throws IOException;

  @Override
  void close();
}
