package dev.millrace.format;

/// How training data is ordered. Run folders store these names.
public enum ShuffleKind {
  /// As it is stored, for evaluation.
  NONE,
  /// Uniformly, through an index.
  GLOBAL,
  /// Through an index and in blocks, since small reads are slow across a network.
  BLOCKS,
  /// Streamed through a buffer, since there is no index.
  BUFFER
}
