package dev.millrace.engine.traits;

/// Whether anyone could notice that a stage did not run for some element.
public enum Effects {
  /// Nobody could, so the stage may be left out for elements that are never delivered.
  NONE,
  /// It calls a user's function that was not declared pure, or it writes something.
  POSSIBLE
}
