package dev.millrace.train.engine.graph;

/// The losses that `Loss` documents. The constants' names are part of a model's identifier.
public enum LossFunction {
  SPARSE_CATEGORICAL_CROSSENTROPY,
  SPARSE_CATEGORICAL_CROSSENTROPY_FROM_LOGITS,
  BINARY_CROSSENTROPY,
  BINARY_CROSSENTROPY_FROM_LOGITS,
  MEAN_SQUARED_ERROR,
  MEAN_ABSOLUTE_ERROR,
  HUBER,
  CATEGORICAL_CROSSENTROPY,
  CATEGORICAL_CROSSENTROPY_FROM_LOGITS;

  public boolean isForAmounts() {
    return this == MEAN_SQUARED_ERROR || this == MEAN_ABSOLUTE_ERROR || this == HUBER;
  }

  boolean isSparse() {
    return this == SPARSE_CATEGORICAL_CROSSENTROPY
        || this == SPARSE_CATEGORICAL_CROSSENTROPY_FROM_LOGITS;
  }

  boolean isBinary() {
    return this == BINARY_CROSSENTROPY || this == BINARY_CROSSENTROPY_FROM_LOGITS;
  }

  boolean takesLogits() {
    return this == SPARSE_CATEGORICAL_CROSSENTROPY_FROM_LOGITS
        || this == BINARY_CROSSENTROPY_FROM_LOGITS
        || this == CATEGORICAL_CROSSENTROPY_FROM_LOGITS;
  }
}
