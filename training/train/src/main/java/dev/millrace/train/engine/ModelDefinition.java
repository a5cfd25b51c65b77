package dev.millrace.train.engine;

import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.train.cluster.Placement;

/// A model before it has weights.
public interface ModelDefinition {
  /// Makes the weights on this worker's replicas, for batches with the features and shapes of
  /// `sample`.
  Engine start(Batch<Row> sample, Labelling labelling, long seed, Placement placement);

  /// Returns whether the model needs no sample of a feature, whose length may then vary.
  boolean takesAnyLength(String feature);

  /// Identifies the model. Checkpoints store this text, so it must never change once it has been
  /// released.
  String id();
}
