package dev.millrace.train;

import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;

/// What is trained: compiled [layers][Sequential], or a Keras model. It is an immutable
/// description, which a [Strategy] makes a [Trainer] of.
public final class Model {
  interface Definition {
    /// Makes the weights, for batches with the features and shapes of `sample`.
    Replicas start(Batch<Row> sample, String label, long seed, Strategy strategy);

    /// Returns what a checkpoint must agree on.
    String identity();
  }

  final Definition definition;
  final long seed;

  Model(Definition definition, long seed) {
    this.definition = definition;
    this.seed = seed;
  }

  /// Returns the Keras model that `millrace_keras.py` exported to `folder`, with its weights, loss
  /// and optimizer.
  ///
  /// Each input reads the feature of its name. If there is one input and no such feature, it reads
  /// all the features but the label, side by side.
  public static Model fromKeras(String folder) {
    return new Model(KerasExport.of(DataFile.of(folder)), 0);
  }

  /// Returns this model with another seed than 0 for its dropout and, unless it came with them, its
  /// initial weights.
  public Model withSeed(long newSeed) {
    return new Model(definition, newSeed);
  }

  @Override
  public String toString() {
    return definition.toString();
  }
}
