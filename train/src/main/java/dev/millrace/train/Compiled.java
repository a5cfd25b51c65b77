package dev.millrace.train;

import dev.millrace.stored.Fingerprint;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;

/// A [Sequential] with all that training it needs.
record Compiled(Sequential stack, Optimizer optimizer, Loss loss, boolean accuracy)
    implements Model.Definition {
  @Override
  public Replicas start(Batch<Row> sample, String label, long seed, Strategy strategy) {
    return new GraphReplicas(this, sample, label, seed, strategy);
  }

  @Override
  public String identity() {
    return this
        + (stack.inputs.isEmpty()
            ? ""
            : ", inputs "
                + Fingerprint.ofElements(stack.inputs.stream().map(ModelInput::identity).toList())
                    .orElseThrow());
  }

  @Override
  public String toString() {
    return stack + ", " + optimizer + ", " + loss;
  }
}
