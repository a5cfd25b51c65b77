package dev.millrace.cli.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkersTest {
  private static final Path ROOT = Path.of(System.getProperty("millrace.root"));
  private static final String WEIGHTS = "saved_model/variables/variables.data-00000-of-00001";

  @TempDir Path folder;

  private Process train(String out, Map<String, String> variables, String... more)
      throws IOException {
    var builder =
        new ProcessBuilder(
            Stream.concat(
                    Stream.of(
                        System.getProperty("java.home") + "/bin/java",
                        "@" + ROOT.resolve("scripts/jvm.options"),
                        "-XX:TieredStopAtLevel=1",
                        "-Xmx2g",
                        "-cp",
                        System.getProperty("java.class.path"),
                        "dev.millrace.cli.Main",
                        "train",
                        ROOT + "/data/fashion-mnist/train-*",
                        "--model",
                        "mlp",
                        "--epochs",
                        "2",
                        "--batch-size",
                        "49",
                        "--checkpoint-every",
                        "20",
                        "--out",
                        out),
                    Stream.of(more))
                .toList());
    // Sums over threads depend on how many there are.
    builder.environment().putAll(Map.of("TF_NUM_INTRAOP_THREADS", "1", "OMP_NUM_THREADS", "1"));
    builder.environment().putAll(variables);
    return builder.directory(folder.toFile()).redirectErrorStream(true).start();
  }

  private static String finish(Process process) throws Exception {
    try {
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertThat(process.waitFor()).as(output).isZero();
      return output;
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }

  @Test
  void aJobThatLosesAnExecutorEndsWithTheWeightsOfAnUndisturbedOne() throws Exception {
    Process driver = train("killed", Map.of(), "--workers", "2");
    for (int wait = 0;
        wait < 12_000
            && driver.isAlive()
            && !Files.exists(folder.resolve("killed/checkpoints/step-20"));
        wait++) {
      Thread.sleep(10);
    }
    List<ProcessHandle> executors = driver.children().toList();
    executors.stream().limit(1).forEach(ProcessHandle::destroyForcibly);
    assertThat(finish(driver))
        .contains(
            "starting the workers again", "resuming after step", "\"steps\":164,\"examples\":8000")
        .doesNotContain("\tat ");
    assertThat(executors).hasSize(2);

    String config =
        "{\"cluster\": {\"worker\": [\""
            + String.join("\", \"", Ports.free(2))
            + "\"]}, \"task\": {\"type\": \"worker\", \"index\": ";
    Process second =
        train(
            "whole",
            Map.of("TF_CONFIG", config + "1}}", "MILLRACE_JOB_SECRET", "a secret for the tests"));
    assertThat(
            finish(
                train(
                    "whole",
                    Map.of(
                        "TF_CONFIG",
                        config + "0}}",
                        "MILLRACE_JOB_SECRET",
                        "a secret for the tests"))))
        .contains("\"resumed_from_step\":0");
    assertThat(finish(second)).doesNotContain("resumed_from_step");
    assertThat(folder.resolve("killed/" + WEIGHTS))
        .hasSameBinaryContentAs(folder.resolve("whole/" + WEIGHTS));
    assertThat(folder.toFile().list()).containsOnly("killed", "whole");
  }
}
