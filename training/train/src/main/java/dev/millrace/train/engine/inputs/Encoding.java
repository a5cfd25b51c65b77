package dev.millrace.train.engine.inputs;

import dev.millrace.tensor.DType;
import java.util.List;

/// One way in which a model reads a feature. A feature may have several, which agree on its type.
public interface Encoding {
  String feature();

  /// Returns the type of the model's input: text, float32 or float64.
  DType type();

  /// Returns all that decides what the model reads, as elements that can be hashed.
  List<Object> identity();

  /// Returns whether the feature is a list whose length varies. An export takes it padded with
  /// missing values.
  default boolean takesAnyLength() {
    return false;
  }

  /// Returns whether NaN stands for a missing value.
  default boolean takesNaN() {
    return true;
  }
}
