package dev.millrace.train.engine.inputs;

import dev.millrace.tensor.FloatTensor;
import java.util.List;

/// A batch as the first layer takes it, but for its embeddings, which depend on the step before.
/// Their places hold zeros.
public final class EncodedBatch {
  final FloatTensor inputs;
  final List<Tokens> tokens;

  EncodedBatch(FloatTensor inputs, List<Tokens> tokens) {
    this.inputs = inputs;
    this.tokens = tokens;
  }

  public FloatTensor inputs() {
    return inputs;
  }
}
