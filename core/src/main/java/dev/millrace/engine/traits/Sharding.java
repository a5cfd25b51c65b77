package dev.millrace.engine.traits;

/// How a stage may be divided among workers.
public enum Sharding {
  /// It must see all of its input.
  NONE,
  /// The division starts here: the stage can give a part of its own files or blocks.
  OWN_PARTS,
  /// A copy may run on each part of the input, and the copies together do what the stage does.
  PARTS_OF_INPUT,
  /// After `batch`, it may run on one worker's rows of each batch.
  ROWS_OF_BATCHES,
  /// Both [#PARTS_OF_INPUT] and [#ROWS_OF_BATCHES].
  PARTS_OR_ROWS;

  public boolean runsOnParts() {
    return this == PARTS_OF_INPUT || this == PARTS_OR_ROWS;
  }

  public boolean runsOnRows() {
    return this == ROWS_OF_BATCHES || this == PARTS_OR_ROWS;
  }
}
