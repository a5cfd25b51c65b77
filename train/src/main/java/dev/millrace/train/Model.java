package dev.millrace.train;

/// Layers with an optimizer and a loss. It is an immutable description, which a [Strategy] makes a
/// [Trainer] of.
public final class Model {
  final Sequential stack;
  final Optimizer optimizer;
  final Loss loss;
  final boolean accuracy;
  final long seed;

  Model(Sequential stack, Optimizer optimizer, Loss loss, boolean accuracy, long seed) {
    this.stack = stack;
    this.optimizer = optimizer;
    this.loss = loss;
    this.accuracy = accuracy;
    this.seed = seed;
  }

  /// Returns this model with another seed than 0 for its initial weights and its dropout.
  public Model withSeed(long newSeed) {
    return new Model(stack, optimizer, loss, accuracy, newSeed);
  }

  @Override
  public String toString() {
    return stack + ", " + optimizer + ", " + loss;
  }
}
