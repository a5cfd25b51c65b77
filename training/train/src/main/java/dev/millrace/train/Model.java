package dev.millrace.train;

import dev.millrace.storage.DataFile;
import dev.millrace.train.engine.ModelAccess;
import dev.millrace.train.engine.ModelDefinition;
import dev.millrace.train.engine.keras.KerasModel;
import dev.millrace.train.state.ModelNotes;
import java.util.List;

/// What is trained: compiled [layers][Sequential], or a Keras model. It is an immutable
/// description, which a [Strategy] makes a [Trainer] of.
public final class Model {
  static {
    ModelAccess.register(
        new ModelAccess<Model>() {
          @Override
          public Model of(ModelDefinition definition) {
            return new Model(definition, 0, ModelNotes.NONE);
          }

          @Override
          public Model withNotes(Model model, ModelNotes notes) {
            return new Model(model.definition, model.seed, notes);
          }
        });
  }

  final ModelDefinition definition;
  final long seed;
  final ModelNotes notes;

  Model(ModelDefinition definition, long seed, ModelNotes notes) {
    this.notes = notes;
    this.definition = definition;
    this.seed = seed;
  }

  /// Returns the Keras model that `millrace_keras.py` exported to `folder`, with its weights, loss
  /// and optimizer.
  ///
  /// Each input reads the feature of its name. If there is one input and no such feature, it reads
  /// all the features but the label, side by side.
  public static Model fromKeras(String folder) {
    return new Model(KerasModel.of(DataFile.of(folder)), 0, ModelNotes.NONE);
  }

  /// Returns this model with another seed than 0 for its dropout and, unless it came with them, its
  /// initial weights.
  public Model withSeed(long newSeed) {
    return new Model(definition, newSeed, notes);
  }

  /// Returns this model with a name for each class. An export holds them, for [Predictor#classes]
  /// and `millrace predict`.
  public Model withClasses(List<String> names) {
    return new Model(definition, seed, notes.withClasses(names));
  }

  @Override
  public String toString() {
    return definition.toString();
  }
}
