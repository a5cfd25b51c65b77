package dev.millrace.train.tensorflow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class GpuLibrariesTest {
  private static List<String> missing(int gpus, String absent, long cudnn, String flags) {
    return new GpuLibraries(
            (library, _) -> library.equals(absent) ? OptionalLong.empty() : OptionalLong.of(cudnn),
            Map.of("XLA_FLAGS", flags),
            Path.of("/cuda/nvvm/libdevice")::equals)
        .missing(gpus);
  }

  @Test
  void eachMissingPartIsNamed() {
    String flags = "--other --xla_gpu_cuda_data_dir=/cuda";
    assertThat(missing(2, "", 90_300, flags)).isEmpty();
    assertThat(missing(1, "libnccl.so.2", 91_000, flags)).isEmpty();
    assertThat(missing(2, "libnccl.so.2", 91_000, flags))
        .singleElement()
        .asString()
        .startsWith("NCCL");
    assertThat(missing(1, "", 90_101, flags)).containsExactly("cuDNN 9.3 or later (this is 9.1)");
    assertThat(missing(1, "libcufft.so.11", 90_300, flags))
        .containsExactly("CUDA 12 (libcufft.so.11)");
    assertThat(missing(1, "libcuda.so.1", 90_300, ""))
        .map(part -> part.replaceFirst(" \\(.*", ""))
        .containsExactly("the NVIDIA driver", "libdevice");
  }

  @Test
  void aLibraryIsReallyLoadedAndAsked() {
    assumeTrue(System.getProperty("os.name").equals("Linux"));
    var versions = GpuLibraries.ofThisMachine().versions();
    assertThat(versions.apply("libc.so.6", "getpid")).hasValue(ProcessHandle.current().pid());
    assertThat(versions.apply("libabsent.so.1", "")).isEmpty();
  }
}
