package dev.millrace;

/// What happens to a last batch or window that is not full.
public enum Remainder {
  /// It is delivered, shorter than the others.
  KEEP,
  /// It is dropped.
  DROP
}
