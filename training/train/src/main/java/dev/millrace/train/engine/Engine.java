package dev.millrace.train.engine;

import dev.millrace.Share;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.metric.Sums;
import dev.millrace.train.state.ModelNotes;
import dev.millrace.train.state.ScoreSums;
import dev.millrace.train.tensorflow.NotFiniteException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/// Runs one model on this worker's replicas. The training loop uses nothing else of a model.
public interface Engine extends AutoCloseable {
  /// A worker's share of one step, copied into TensorFlow's memory. It is run once, and closed.
  interface StagedShare extends AutoCloseable {
    /// Takes step number `step`, from 1, with all workers, and returns the global batch's score.
    ///
    /// @param rows the number of rows in the global batch
    /// @param shift what to add to a row's place in the share, to get its place in the global batch
    /// @param sums takes what the metrics need of this worker's rows
    /// @throws NotFiniteException if the loss or a gradient is not finite; no weight has changed
    ///   then
    ScoreSums train(long step, long rows, long shift, Sums sums);

    /// Returns the score on this worker's rows, and adds to `sums`.
    ScoreSums evaluate(Sums sums);

    @Override
    void close();
  }

  /// Checks and copies a share, which may be empty. Another thread may do so during a step.
  StagedShare stage(Share<Row> share, Labelling labelling);

  /// Returns the metrics of a pass over `examples`, from the sums of all workers.
  Map<String, Double> results(Sums sums, long examples);

  /// Does what the optimizer leaves for the end of training.
  default void finish() {}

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

  /// Says what the outputs are, for whoever reads the export.
  ModelNotes.Outputs outputs();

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
