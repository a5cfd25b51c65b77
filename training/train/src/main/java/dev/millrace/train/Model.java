package dev.millrace.train;

import dev.millrace.storage.DataFile;
import dev.millrace.train.engine.ModelDefinition;
import dev.millrace.train.engine.keras.KerasModel;

/// What is trained: compiled [layers][Sequential], or a Keras model. It is an immutable
/// description, which a [Strategy] makes a [Trainer] of.
public final class Model {

  final ModelDefinition definition;
  final long seed;

  Model(ModelDefinition definition, long seed) {
    this.definition = definition;
    this.seed = seed;
  }

  /// Returns the Keras model that `millrace_keras.py` exported to `folder`, with its weights, loss
  /// and optimizer.
  ///
  /// Each input reads the feature of its name. If there is one input and no such feature, it reads
  /// all the features but the label, side by side.
  public static Model fromKeras(String folder) {
    return new Model(KerasModel.of(DataFile.of(folder)), 0);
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
