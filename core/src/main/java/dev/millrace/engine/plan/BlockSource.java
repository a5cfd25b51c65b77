package dev.millrace.engine.plan;

/// A source that cannot reach one element cheaply, but can read its own blocks in any order.
public interface BlockSource<T> {
  /// Returns the usual number of elements in a block, if a user asks for `size`.
  int blockSize(int size);

  /// Returns this source with its blocks in a uniform order, which is new in each epoch.
  Plan<T> shuffled(int size, long seed, int stage);
}
