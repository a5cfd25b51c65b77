package dev.millrace.train;

import dev.millrace.columns.Handles;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.tensorflow.Graph;
import org.tensorflow.Session;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.ConfigProto;

/// Prepares the process for TensorFlow, before its library is loaded.
final class TensorFlowRuntime {
  private static final int STANDARD_ERROR = 2;

  private static boolean prepared;
  private static int gpus = -1;

  private TensorFlowRuntime() {}

  static synchronized void prepare() {
    if (prepared) {
      return;
    }
    setUnlessSet("TF_CPP_MIN_LOG_LEVEL", "3");
    // About halves a convolution step, but is off by default on AMD processors.
    setUnlessSet("TF_ENABLE_ONEDNN_OPTS", "1");
    // JavaCPP would fail once the process is four times the heap, which a small heap soon is.
    System.getProperties().putIfAbsent("org.bytedeco.javacpp.maxphysicalbytes", "0");
    try {
      load();
    } catch (LinkageError e) {
      throw new IllegalStateException(
          "TensorFlow's native library cannot be loaded. Add org.tensorflow:tensorflow-core-native with this platform's classifier, such as linux-x86_64",
          e);
    }
    if (Boolean.getBoolean("millrace.quietStart")
        && System.getenv().getOrDefault("TF_CPP_MIN_LOG_LEVEL", "3").equals("3")) {
      startQuietly();
    }
    prepared = true;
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

  /// Returns the settings of a session that may use `devices`.
  static ConfigProto config(List<String> devices) {
    long cpus = devices.stream().filter(device -> device.contains("CPU")).count();
    return ConfigProto.newBuilder()
        .putDeviceCount("CPU", (int) Math.max(1, cpus))
        .setAllowSoftPlacement(true)
        .setGpuOptions(org.tensorflow.proto.GPUOptions.newBuilder().setAllowGrowth(true))
        .build();
  }

  /// TensorFlow Java cannot list devices, so each is tried until one is not there.
  static synchronized int gpus() {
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

  /// TensorFlow's first session writes two lines to standard error that no setting stops. So an
  /// empty one runs first, with that stream led away. This would swallow other threads' output too,
  /// so only the command line asks for it.
  private static void startQuietly() {
    if (!Files.isDirectory(Path.of("/dev"))) {
      return;
    }
    try (Arena arena = Arena.ofConfined();
        var graph = new Graph();
        var session = new Session(graph)) {
      Op nothing = Ops.create(graph).noOp();
      int saved = call("dup", STANDARD_ERROR);
      int sink = call("creat", arena.allocateFrom("/dev/null"), 0);
      try {
        call("dup2", saved < 0 ? saved : sink, STANDARD_ERROR);
        session.run(nothing);
      } finally {
        call("dup2", saved, STANDARD_ERROR);
        call("close", saved);
        call("close", sink);
      }
    }
  }

  /// Calls a C function of ints and pointers, and returns its result, or -1 if there is no such
  /// one.
  @SuppressWarnings("restricted")
  private static int call(String name, Object... arguments) {
    Linker linker = Linker.nativeLinker();
    Optional<MemorySegment> function = linker.defaultLookup().find(name);
    MemoryLayout[] types =
        Arrays.stream(arguments)
            .map(argument ->
                argument instanceof Integer ? ValueLayout.JAVA_INT : ValueLayout.ADDRESS)
            .toArray(MemoryLayout[]::new);
    try {
      return function.isEmpty()
          ? -1
          : (int)
              linker
                  .downcallHandle(
                      function.get(), FunctionDescriptor.of(ValueLayout.JAVA_INT, types))
                  .invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw Handles.unchecked(e);
    }
  }

  private static void setUnlessSet(String name, String value) {
    try (Arena arena = Arena.ofConfined()) {
      if (System.getenv(name) == null) {
        call("setenv", arena.allocateFrom(name), arena.allocateFrom(value), 0);
      }
    }
  }
}
