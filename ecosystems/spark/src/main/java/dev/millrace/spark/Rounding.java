package dev.millrace.spark;

/// What [SparkTfRecords] does with a double or a decimal that float32 cannot hold. An `Example` has
/// no wider type for fractions.
public enum Rounding {
  /// Fails, and names the column and the value.
  REFUSE,
  /// Writes the nearest float32, which keeps about seven digits.
  TO_FLOAT32
}
