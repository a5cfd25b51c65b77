package dev.millrace.train.tensorflow;

import dev.millrace.engine.threads.Futures;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import org.tensorflow.Graph;
import org.tensorflow.Session;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.ConfigProto;

/// Prepares the process for TensorFlow, before its library is loaded.
public final class TensorFlowRuntime {

  private static boolean prepared;
  private static boolean deterministic =
      System.getenv().getOrDefault("TF_DETERMINISTIC_OPS", "").matches("(?i)1|true");
  private static int gpus = -1;

  private TensorFlowRuntime() {}

  public static synchronized void prepare() {
    if (prepared) {
      return;
    }
    setUnlessSet("TF_CPP_MIN_LOG_LEVEL", "3");
    // GPUs are then numbered as nvidia-smi and Spark number them.
    setUnlessSet("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    // About halves a convolution step, but is off by default on AMD processors.
    setUnlessSet("TF_ENABLE_ONEDNN_OPTS", "1");
    // JavaCPP would fail once the process is four times the heap, which a small heap soon is.
    System.getProperties().putIfAbsent("org.bytedeco.javacpp.maxphysicalbytes", "0");
    try {
      load();
    } catch (LinkageError e) {
      if (System.getProperty("os.name").startsWith("Mac")
          && !System.getProperty("os.arch").equals("aarch64")) {
        throw new IllegalStateException(
            "training and prediction are unavailable on an Intel Mac, for which TensorFlow has no library. Reading data works",
            e);
      }
      throw new IllegalStateException(
          "TensorFlow's native library cannot be loaded. Add org.tensorflow:tensorflow-core-native with this platform's classifier, such as linux-x86_64",
          e);
    }

    prepared = true;
  }

  /// TensorFlow reads its variable once, when it first needs it.
  public static synchronized void enableOpDeterminism() {
    if (!deterministic && (prepared || System.getenv("TF_DETERMINISTIC_OPS") != null)) {
      throw new IllegalStateException(
          "op determinism must be enabled before TensorFlow is first used, and TF_DETERMINISTIC_OPS must not switch it off");
    }
    setUnlessSet("TF_DETERMINISTIC_OPS", "1");
    deterministic = true;
  }

  public static synchronized boolean isDeterministic() {
    return deterministic;
  }

  /// The first load on a machine unpacks the native libraries into a shared folder. A process that
  /// maps one while another is still writing it crashes, so processes take turns.
  private static void load() {
    try {
      Path turn = org.bytedeco.javacpp.Loader.getCacheDir().toPath().resolve(".millrace-loading");
      try (var channel =
              FileChannel.open(turn, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
          var _ = channel.lock()) {
        var _ = org.tensorflow.TensorFlow.version();
      }
    } catch (IOException | OverlappingFileLockException _) {
      var _ = org.tensorflow.TensorFlow.version(); // The folder is read-only, or has no locks.
    }
  }

  /// Returns the settings of a session that may use `devices`. Every session needs them, since the
  /// first one decides for the whole process whether TensorFlow takes all of a GPU's memory.
  public static ConfigProto config(List<String> devices) {
    long cpus = devices.stream().filter(device -> device.contains("CPU")).count();
    return ConfigProto.newBuilder()
        .putDeviceCount("CPU", (int) Math.max(1, cpus))
        .setAllowSoftPlacement(true)
        .setGpuOptions(org.tensorflow.proto.GPUOptions.newBuilder().setAllowGrowth(true))
        .build();
  }

  /// TensorFlow Java cannot list devices, so each is tried until one is not there.
  public static synchronized int gpus() {
    prepare();
    for (int count = 0; gpus < 0; count++) {
      try (var graph = new Graph()) {
        Op probe =
            Ops.create(graph)
                .withDevice(
                    org.tensorflow.DeviceSpec.newBuilder()
                        .deviceType(org.tensorflow.DeviceSpec.DeviceType.GPU)
                        .deviceIndex(count)
                        .build())
                .constant(0f);
        try (var session =
            new Session(
                graph, config(List.of()).toBuilder().setAllowSoftPlacement(false).build())) {
          session.run(probe);
        }
      } catch (org.tensorflow.exceptions.TFInvalidArgumentException _) {
        gpus = count;
      }
    }
    return gpus;
  }

  /// Runs an empty session. TensorFlow's first session writes two lines to standard error, so the
  /// command line calls this while that stream is silenced.
  public static void runEmptySession() {
    prepare();
    try (var graph = new Graph();
        var session = new Session(graph, config(List.of()))) {
      session.run(Ops.create(graph).noOp());
    }
  }

  /// Sets one of TensorFlow's own variables, unless the user has. TensorFlow reads these settings
  /// only from the environment, which Java has no way to change.
  @SuppressWarnings("restricted")
  private static void setUnlessSet(String name, String value) {
    Linker linker = Linker.nativeLinker();
    Optional<MemorySegment> setenv = linker.defaultLookup().find("setenv");
    if (System.getenv(name) != null || setenv.isEmpty()) {
      return;
    }
    try (Arena arena = Arena.ofConfined()) {
      linker
          .downcallHandle(
              setenv.get(),
              FunctionDescriptor.of(
                  ValueLayout.JAVA_INT,
                  ValueLayout.ADDRESS,
                  ValueLayout.ADDRESS,
                  ValueLayout.JAVA_INT))
          .invokeWithArguments(arena.allocateFrom(name), arena.allocateFrom(value), 0);
    } catch (Throwable e) {
      throw Futures.unchecked(e);
    }
  }
}
