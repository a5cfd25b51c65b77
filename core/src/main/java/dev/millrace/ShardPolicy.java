package dev.millrace;

/// How the workers of a job divide a dataset of global batches. See [InputContext].
public enum ShardPolicy {
  /// Every example comes once, the global batches are the same on any number of workers, and each
  /// worker reads only its share wherever the pipeline allows: by index, or else by logical shards.
  AUTO,
  /// File `i` goes to worker `i % workers`. Every example comes once, but the batches depend on the
  /// number of workers.
  FILE,
  /// The global batches are the dataset's own. Unless it is indexed, every worker reads everything.
  DATA,
  /// Every worker gets every example.
  OFF
}
