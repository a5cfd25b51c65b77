package dev.millrace.engine.traits;

/// What a stage's own random numbers decide.
public enum Randomness {
  /// The stage draws none.
  NONE,
  /// They change the elements' values, as an augmentation does.
  VALUES,
  /// They decide an order that is the same in every epoch.
  FIXED_ORDER,
  /// They decide a new order in each epoch.
  NEW_ORDER,
  /// They decide anew in each epoch which element comes next, or whether it comes at all.
  CHOICE;

  /// Returns whether an element's neighbours differ from one epoch to the next.
  public boolean changesNeighbours() {
    return this == NEW_ORDER || this == CHOICE;
  }
}
