package dev.millrace.auto.infer;

import dev.millrace.tensor.Feature;
import java.util.List;

/// Who turns a table's values into numbers.
public sealed interface Encoder {
  /// The default model, with embeddings.
  record Embeddings() implements Encoder {}

  /// `mlp`, which standardises numbers and reads text as one-hot.
  record OneHot() implements Encoder {}

  /// A Keras model, which gets raw values for its `inputs`.
  record Keras(List<Feature<?>> inputs) implements Encoder {}
}
