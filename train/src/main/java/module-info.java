import org.jspecify.annotations.NullMarked;

/// Layers, `fit` and SavedModel export, on the TensorFlow runtime.
@NullMarked
module dev.millrace.train {
  requires transitive dev.millrace.core;
  requires tensorflow;

  exports dev.millrace.train;
}
