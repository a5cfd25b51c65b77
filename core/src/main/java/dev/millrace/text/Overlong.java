package dev.millrace.text;

/// What a loader does with a document that is longer than a row of whole documents, or than a
/// batch's budget of tokens.
public enum Overlong {
  /// It is a bad row.
  ERROR,
  /// Its first tokens are kept.
  CUT,
  /// It is left out.
  SKIP
}
