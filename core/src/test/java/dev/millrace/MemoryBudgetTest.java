package dev.millrace;

import static dev.millrace.Parallelism.AUTOTUNE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.error.DataException;
import dev.millrace.tfrecord.TfRecords;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Each case runs in a JVM of its own, which has the heap and the number of cores that it needs.
class MemoryBudgetTest {
  @TempDir Path folder;

  private String run(Class<?> program, String flag) throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                flag,
                "-cp",
                System.getProperty("java.class.path"),
                program.getName(),
                folder.toString())
            .redirectErrorStream(true)
            .start();
    String said = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    assertThat(process.waitFor()).as(said).isZero();
    return said;
  }

  static final class StalledConsumer {
    private StalledConsumer() {}

    public static void main(String[] args) throws InterruptedException {
      var batches =
          Dataset.listFiles(args[0])
              .interleave(TfRecords::read, AUTOTUNE)
              .batch(64)
              .prefetch()
              .withMemoryBudget(16 << 20);
      try (var pass = batches.iterator()) {
        pass.next();
        Thread.sleep(1500);
        var heap = ManagementFactory.getMemoryMXBean();
        heap.gc();
        System.out.println(heap.getHeapMemoryUsage().getUsed() >> 20);
      }
    }
  }

  @Test
  void readingAheadOnManyCoresStaysNearTheBudget() throws IOException, InterruptedException {
    TfRecords.write(Dataset.range(160_000).map(_ -> new byte[108]), folder + "/0");
    for (int file = 1; file < 80; file++) {
      Files.createLink(folder.resolve("" + file), folder.resolve("0"));
    }
    assertThat(Integer.parseInt(run(StalledConsumer.class, "-XX:ActiveProcessorCount=64")))
        .as("live megabytes")
        .isLessThan(48);
  }

  static final class ThreeCaches {
    private ThreeCaches() {}

    public static void main(String[] args) {
      long count = (long) (Runtime.getRuntime().maxMemory() * 0.4 / 10_000);
      List<Dataset<byte[]>> kept = new ArrayList<>();
      try {
        while (kept.size() < 3) {
          kept.add(Dataset.range(count).map(_ -> new byte[10_000]).cache());
          kept.getLast().forEach(_ -> {});
        }
      } catch (DataException e) {
        System.out.println("cache " + kept.size() + ": " + e.getMessage());
      }
    }
  }

  @Test
  void cachesThatDoNotFitTogetherAreRefused() throws IOException, InterruptedException {
    assertThat(run(ThreeCaches.class, "-Xmx128m"))
        .contains("cache 3:", "the caches do not fit in memory together");
  }
}
