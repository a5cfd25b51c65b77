package dev.millrace.engine.traits;

/// Whether an `audit` can follow records through a stage.
public enum Origins {
  /// Each output element stands for one record. A source can list its records or its files.
  TRACKED,
  /// The stage joins records, replays them, or has no list of them.
  UNTRACKED
}
