package dev.millrace.train.cluster;

import java.util.List;
import java.util.stream.IntStream;

/// Where a model's replicas run.
///
/// @param devices the device of each of this worker's replicas, or one empty name to let TensorFlow
///   choose
/// @param replicas the number of replicas on all workers
/// @param firstReplica the number of this worker's first replica among those
public record Placement(List<String> devices, Peers peers, int replicas, int firstReplica) {
  /// Asks the other workers how many replicas they have. All must call it.
  public static Placement of(List<String> devices, Peers peers) {
    int[] counts =
        peers.allGather((double) devices.size()).stream()
            .mapToInt(count -> (int) count[0])
            .toArray();
    return new Placement(
        devices,
        peers,
        IntStream.of(counts).sum(),
        IntStream.of(counts).limit(peers.worker()).sum());
  }
}
