package dev.millrace.cli;

import dev.millrace.train.Cluster;
import java.io.Serializable;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// Starts, watches and restarts the workers of `train --workers`. It is found as a service, so that
/// nobody else loads Spark.
public interface WorkerLauncher {
  /// One worker's part.
  interface Task extends Serializable {
    /// Trains, and returns the command's standard output.
    String run(Cluster cluster);
  }

  /// Runs `task` on each worker, and returns the chief's result.
  ///
  /// @param master the cluster's URL, or null for the one that submitted this program or a local
  ///   one
  String run(Task task, int workers, @Nullable String master, Duration timeout);
}
