package dev.millrace.train.tensorflow;

import dev.millrace.engine.threads.Futures;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// Finds which of NVIDIA's libraries are missing. TensorFlow itself would see no GPU, or fail in
/// the middle of a step.
///
/// @param versions gives the result of a library's version function, 0 if none is named, or empty
///   if the library does not load
public record GpuLibraries(
    BiFunction<String, String, OptionalLong> versions,
    Map<String, String> variables,
    Predicate<Path> exists) {
  private static final List<String> CUDA =
      List.of(
          "libcudart.so.12",
          "libcublas.so.12",
          "libcublasLt.so.12",
          "libcufft.so.11",
          "libcusolver.so.11",
          "libcusparse.so.12");

  /// TensorFlow 2.18 was built with cuDNN 9.3, and refuses an older one.
  private static final long OLDEST_CUDNN = 90_300;

  public static GpuLibraries ofThisMachine() {
    return new GpuLibraries(GpuLibraries::load, System.getenv(), Files::exists);
  }

  /// Returns what must be installed to train on so many GPUs.
  public List<String> missing(int gpus) {
    var missing = new ArrayList<String>();
    if (lacks("libcuda.so.1")) {
      missing.add("the NVIDIA driver (libcuda.so.1)");
    }
    List<String> ofCuda = CUDA.stream().filter(this::lacks).toList();
    if (!ofCuda.isEmpty()) {
      missing.add("CUDA 12 (" + String.join(", ", ofCuda) + ")");
    }
    long cudnn = versions.apply("libcudnn.so.9", "cudnnGetVersion").orElse(0);
    if (cudnn < OLDEST_CUDNN) {
      missing.add(
          "cuDNN 9.3 or later ("
              + (cudnn == 0
                  ? "libcudnn.so.9"
                  : "this is " + cudnn / 10_000 + "." + cudnn / 100 % 100)
              + ")");
    }
    if (gpus > 1 && lacks("libnccl.so.2")) {
      missing.add("NCCL, for several GPUs (libnccl.so.2)");
    }
    if (!hasLibdevice()) {
      missing.add(
          "libdevice (set XLA_FLAGS=--xla_gpu_cuda_data_dir=FOLDER to the folder that holds nvvm/libdevice)");
    }
    return missing;
  }

  private boolean lacks(String library) {
    return versions.apply(library, "").isEmpty();
  }

  private boolean hasLibdevice() {
    Stream<String> named =
        Pattern.compile("--xla_gpu_cuda_data_dir=(\\S+)")
            .matcher(variables.getOrDefault("XLA_FLAGS", ""))
            .results()
            .map(found -> found.group(1));
    return Stream.concat(named, Stream.of("/usr/local/cuda"))
            .anyMatch(folder -> exists.test(Path.of(folder, "nvvm", "libdevice")))
        || exists.test(Path.of("libdevice.10.bc"));
  }

  @SuppressWarnings("restricted")
  private static OptionalLong load(String library, String function) {
    try {
      SymbolLookup loaded = SymbolLookup.libraryLookup(library, Arena.global());
      return OptionalLong.of(
          function.isEmpty()
              ? 0
              : (long)
                  Linker.nativeLinker()
                      .downcallHandle(
                          loaded.findOrThrow(function),
                          FunctionDescriptor.of(ValueLayout.JAVA_LONG))
                      .invokeExact());
    } catch (IllegalArgumentException | NoSuchElementException _) {
      return OptionalLong.empty();
    } catch (Throwable e) {
      throw Futures.unchecked(e);
    }
  }
}
