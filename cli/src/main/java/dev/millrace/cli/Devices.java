package dev.millrace.cli;

import dev.millrace.ShardPolicy;
import dev.millrace.cli.process.QuietStart;
import dev.millrace.format.UsageException;
import dev.millrace.train.MirroredStrategy;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The options of `train` that say where it runs.
final class Devices {
  @Option(
      names = "--replicas",
      paramLabel = "N",
      description =
          "Copies of the model in each worker: GPUs if there are any, else logical CPUs. Default: every GPU, or 1.")
  private @Nullable Integer replicas;

  @Option(
      names = "--workers",
      paramLabel = "N",
      description =
          "Processes to train on, as Spark executors. Default: those in TF_CONFIG, or this one.")
  @Nullable Integer workers;

  @Option(
      names = "--master",
      paramLabel = "URL",
      description = "The Spark cluster for --workers. Default: spark-submit's, or a local one.")
  @Nullable String master;

  @Option(
      names = "--worker-timeout",
      paramLabel = "SECONDS",
      description = "How long a worker may be silent before the others fail. Default: 60.")
  private int timeoutSeconds = 60;

  void check() {
    UsageException.atLeast(1, replicas, "--replicas");
    UsageException.atLeast(1, workers, "--workers");
    UsageException.atLeast(1, timeoutSeconds, "--worker-timeout");
    if (master != null && workers == null) {
      throw new UsageException("--master needs --workers");
    }
  }

  boolean needsLauncher() {
    return workers != null && (workers > 1 || master != null);
  }

  Duration timeout() {
    return Duration.ofSeconds(timeoutSeconds);
  }

  /// Returns this process's replicas, which form the same batches as any number of workers.
  MirroredStrategy local() {
    QuietStart.startTensorFlow();
    int gpus = MirroredStrategy.gpus();
    boolean wanted = gpus > 0 || !System.getenv().getOrDefault("MILLRACE_GPU", "").isEmpty();
    try {
      return (wanted
              ? MirroredStrategy.onGpus(replicas != null ? replicas : Math.max(1, gpus))
              : MirroredStrategy.onCpus(replicas != null ? replicas : 1))
          .withShardPolicy(ShardPolicy.AUTO);
    } catch (IllegalStateException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }
}
