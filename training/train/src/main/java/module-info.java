import org.jspecify.annotations.NullMarked;

/// Layers, `fit` and SavedModel export, on the TensorFlow runtime.
@NullMarked
module dev.millrace.train {
  requires transitive dev.millrace.core;
  requires transitive tensorflow;
  requires com.fasterxml.jackson.databind;
  requires org.bouncycastle.pkix;
  requires org.bouncycastle.provider;
  requires org.bytedeco.javacpp;

  exports dev.millrace.train;
  exports dev.millrace.train.adapt to
      dev.millrace.auto;
  exports dev.millrace.train.cluster to
      dev.millrace.auto,
      dev.millrace.cli;
  exports dev.millrace.train.engine to
      dev.millrace.auto;
  exports dev.millrace.train.engine.graph to
      dev.millrace.auto;
  exports dev.millrace.train.engine.inputs to
      dev.millrace.auto;
  exports dev.millrace.train.engine.layers to
      dev.millrace.auto;
  exports dev.millrace.train.metric to
      dev.millrace.auto,
      dev.millrace.cli;
  exports dev.millrace.train.state to
      dev.millrace.auto,
      dev.millrace.cli;
  exports dev.millrace.train.storage to
      dev.millrace.auto;
  exports dev.millrace.train.tensorflow to
      dev.millrace.cli;
}
