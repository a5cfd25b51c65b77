package dev.millrace;

/// What a mixture of datasets does when the one whose turn it is has ended.
public enum OnEmpty {
  /// It goes on with the others.
  CONTINUE,
  /// It ends.
  STOP
}
