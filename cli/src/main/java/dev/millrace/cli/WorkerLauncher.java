package dev.millrace.cli;

import dev.millrace.train.Cluster;
import java.io.Serializable;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// Starts, watches and restarts the workers of `--workers`. It is found as a service, so that
/// nobody else loads Spark.
public interface WorkerLauncher {
  /// A command's exit status, its standard output, and the messages that have not been shown yet.
  record Result(int status, String output, String messages) implements Serializable {}

  /// One worker's part.
  interface Task extends Serializable {
    /// Runs the command.
    Result run(Cluster cluster);
  }

  /// Runs `task` on each worker, and returns the chief's result.
  ///
  /// @param master the cluster's URL, or null for the one that submitted this program or a local
  ///   one
  Result run(Task task, int workers, @Nullable String master, Duration timeout);
}
