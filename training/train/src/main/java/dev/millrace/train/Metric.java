package dev.millrace.train;

/// What is measured beside the loss.
public enum Metric {
  /// The share of examples whose likeliest class is their label.
  ACCURACY
}
