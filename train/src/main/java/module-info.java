import org.jspecify.annotations.NullMarked;

/// Layers, `fit` and SavedModel export, on the TensorFlow runtime.
@NullMarked
module dev.millrace.train {
  requires transitive dev.millrace.core;
  requires transitive tensorflow;
  requires com.fasterxml.jackson.core;
  requires org.bytedeco.javacpp;

  exports dev.millrace.train;
}
