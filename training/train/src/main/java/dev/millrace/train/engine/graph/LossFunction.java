package dev.millrace.train.engine.graph;

/// The losses that `Loss` documents. The constants' names are part of a model's identifier.
public enum LossFunction {
  SPARSE_CATEGORICAL_CROSSENTROPY,
  SPARSE_CATEGORICAL_CROSSENTROPY_FROM_LOGITS,
  BINARY_CROSSENTROPY,
  BINARY_CROSSENTROPY_FROM_LOGITS,
  MEAN_SQUARED_ERROR
}
