package dev.millrace.cli;

import dev.millrace.ShardPolicy;
import dev.millrace.cli.process.QuietStart;
import dev.millrace.format.UsageException;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.Strategy;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The options of `train` that say on which of a machine's devices it runs.
final class Devices {
  @Option(
      names = "--replicas",
      paramLabel = "N",
      description =
          "Copies of the model in each worker: GPUs if there are any, else logical CPUs. Default: every GPU, or 1.")
  private @Nullable Integer replicas;

  @Option(
      names = "--deterministic",
      description = "Use only kernels that give the same bits on every run. It matters on GPUs.")
  private boolean deterministic;

  void check() {
    UsageException.atLeast(1, replicas, "--replicas");
    if (deterministic) {
      Strategy.enableOpDeterminism();
    }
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
