package dev.millrace.train;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.ShardPolicy;
import dev.millrace.train.cluster.Peers;
import java.util.List;

/// Trains on several processes, each with replicas of its own. Every worker runs the same program,
/// and closes its strategy.
///
/// ```java
/// try (var strategy = MultiWorkerMirroredStrategy.join(Cluster.fromEnvironment().orElseThrow());
///     var trainer = strategy.trainer(model)) {
///   trainer.fit(batches, label, epochs(3).checkpoints("gs://bucket/run/checkpoints"));
/// }
/// ```
///
/// When one worker dies or fails, the others throw a [dev.millrace.error.PeerException] that names
/// it. Whatever started them then starts them all again, and `fit` resumes from its last
/// checkpoint.
public final class MultiWorkerMirroredStrategy extends Strategy implements AutoCloseable {
  private MultiWorkerMirroredStrategy(List<String> devices, Peers peers, ShardPolicy policy) {
    super(devices, peers, policy);
  }

  /// Waits for the other workers, and uses the devices of [MirroredStrategy#create] and `AUTO`.
  public static MultiWorkerMirroredStrategy join(Cluster cluster) {
    return join(cluster, MirroredStrategy.create(), ShardPolicy.AUTO);
  }

  /// Waits for the other workers, and uses the devices of `local`.
  ///
  /// @throws dev.millrace.error.PeerException if one does not come, or refuses this one
  public static MultiWorkerMirroredStrategy join(
      Cluster cluster, MirroredStrategy local, ShardPolicy policy) {
    Peers peers = cluster.join();
    try {
      if (!peers.allEqual(policy.name().getBytes(UTF_8))) {
        throw new IllegalArgumentException(
            "the workers disagree on the sharding policy; this one's is " + policy);
      }
      return new MultiWorkerMirroredStrategy(
          cluster.ownDevices(local.placement.devices()), peers, policy);
    } catch (RuntimeException e) {
      peers.close();
      throw e;
    }
  }

  /// Leaves the job. It may be called again.
  @Override
  public void close() {
    placement.peers().close();
  }
}
