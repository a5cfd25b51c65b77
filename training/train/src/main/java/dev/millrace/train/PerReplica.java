package dev.millrace.train;

import java.util.List;

/// One value for each of this worker's replicas.
///
/// @param values the values, in the order of the replicas
/// @param <T> their type
public record PerReplica<T>(List<T> values) {
  /// Copies the list.
  public PerReplica {
    values = List.copyOf(values);
  }
}
