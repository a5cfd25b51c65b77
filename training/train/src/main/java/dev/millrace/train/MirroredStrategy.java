package dev.millrace.train;

import dev.millrace.ShardPolicy;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.tensorflow.GpuLibraries;
import dev.millrace.train.tensorflow.TensorFlowRuntime;
import java.util.List;
import java.util.stream.IntStream;

/// Trains on several devices of one machine. Each holds a copy of the weights and runs the forward
/// and backward pass on its share, and all apply the sum of the gradients.
public final class MirroredStrategy extends Strategy {
  MirroredStrategy(List<String> devices, ShardPolicy policy) {
    super(devices, Peers.ALONE, policy);
  }

  private static MirroredStrategy on(String kind, int count) {
    if (count < 1) {
      throw new IllegalArgumentException(
          "the number of replicas must be 1 or more, but is " + count);
    }
    return new MirroredStrategy(
        IntStream.range(0, count).mapToObj(i -> "/device:" + kind + ":" + i).toList(),
        ShardPolicy.DATA);
  }

  /// Uses every GPU that TensorFlow sees or, if there is none, the CPU as one replica.
  public static MirroredStrategy create() {
    int gpus = gpus();
    return gpus > 0 ? onGpus(gpus) : onCpus(1);
  }

  /// Uses `count` logical devices that share the CPU.
  public static MirroredStrategy onCpus(int count) {
    return on("CPU", count);
  }

  /// Uses the first `count` GPUs.
  ///
  /// @throws IllegalStateException if TensorFlow sees fewer
  public static MirroredStrategy onGpus(int count) {
    List<String> missing = GpuLibraries.ofThisMachine().missing(count);
    String advice = missing.isEmpty() ? "" : ". These are missing: " + String.join("; ", missing);
    if (gpus() < count) {
      throw new IllegalStateException(
          "TensorFlow sees "
              + gpus()
              + " GPU(s), and "
              + count
              + " are needed. GPUs need tensorflow-core-native with the classifier linux-x86_64-gpu (MILLRACE_GPU=1 for the launcher)"
              + advice
              + ". TF_CPP_MIN_LOG_LEVEL=0 shows more");
    }
    if (!missing.isEmpty()) {
      System.getLogger("dev.millrace")
          .log(System.Logger.Level.WARNING, "a step on the GPU may fail" + advice);
    }
    return on("GPU", count);
  }

  /// Returns the number of GPUs that TensorFlow sees.
  public static int gpus() {
    return TensorFlowRuntime.gpus();
  }

  /// Makes the global batches those that workers form under `policy`. By default they are the
  /// dataset's own, which differ from `AUTO`'s only where that uses logical shards.
  public MirroredStrategy withShardPolicy(ShardPolicy policy) {
    return new MirroredStrategy(placement.devices(), policy);
  }
}
