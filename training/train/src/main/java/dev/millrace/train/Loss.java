package dev.millrace.train;

/// What training minimises: the mean over a batch of each example's loss.
public enum Loss {
  /// For labels from 0 and a model that ends in softmax.
  SPARSE_CATEGORICAL_CROSSENTROPY,
  /// For labels from 0 and a model that ends with no activation.
  SPARSE_CATEGORICAL_CROSSENTROPY_FROM_LOGITS,
  /// For labels from 0 to 1, one for each output, and a model that ends in sigmoid.
  BINARY_CROSSENTROPY,
  /// For labels from 0 to 1, one for each output, and a model that ends with no activation.
  BINARY_CROSSENTROPY_FROM_LOGITS,
  /// For any numbers, one for each output.
  MEAN_SQUARED_ERROR,
  /// For any numbers, one for each output.
  MEAN_ABSOLUTE_ERROR,
  /// For any numbers, one for each output. It is half the squared error up to an error of 1, and
  /// grows evenly past that.
  HUBER,
  /// For one-hot labels, or a probability for each class, and a model that ends in softmax.
  CATEGORICAL_CROSSENTROPY,
  /// For one-hot labels, or a probability for each class, and a model that ends with no activation.
  CATEGORICAL_CROSSENTROPY_FROM_LOGITS
}
