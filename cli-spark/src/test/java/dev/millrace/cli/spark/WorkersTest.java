package dev.millrace.cli.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfSystemProperty(named = "millrace.spark", matches = "true")
class WorkersTest {
  private static final Path ROOT = Path.of(System.getProperty("millrace.root"));
  private static final String WEIGHTS = "saved_model/variables/variables.data-00000-of-00001";

  @TempDir Path folder;

  private Process train(String out, Map<String, String> variables, String... more)
      throws IOException {
    var arguments =
        new ArrayList<>(List.of("train", ROOT + "/data/fashion-mnist/train-*", "--out", out));
    arguments.addAll(
        List.of(
            "--model", "mlp", "--epochs", "2", "--batch-size", "49", "--checkpoint-every", "20"));
    arguments.addAll(List.of(more));
    return start(variables, arguments);
  }

  private Process start(Map<String, String> variables, List<String> arguments) throws IOException {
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
                        "dev.millrace.cli.Main"),
                    arguments.stream())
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

  @Test
  void executorsCountTokensForALaterRun() throws Exception {
    Files.writeString(
        folder.resolve("tokenizer.json"),
        """
        {"version": "1.0", "pre_tokenizer": {"type": "Whitespace"},
         "model": {"type": "WordLevel", "unk_token": "a", "vocab": {"a": 0, "b": 1}}}
        """);
    for (int file = 0; file < 4; file++) {
      Files.writeString(
          folder.resolve(file + ".jsonl"),
          "{\"text\": \"%s\"}\n".formatted("a b ".repeat(50)).repeat(6000));
    }
    Path indexes = folder.resolve("indexes");
    assertThat(
            finish(
                start(
                    Map.of("MILLRACE_INDEX_DIR", indexes.toString()),
                    List.of(
                        "index", "*.jsonl", "--tokenizer", "tokenizer.json", "--workers", "2"))))
        .contains("counted 2,400,000 tokens in 4 jsonl");
    assertThat(indexes).isDirectoryContaining("glob:**.millrace-finding");
  }
}
