package dev.millrace.train;

/// How [Strategy#reduce] combines the replicas' tensors.
public enum Reduction {
  /// Their sum.
  SUM,
  /// Their sum over the number of replicas.
  MEAN
}
