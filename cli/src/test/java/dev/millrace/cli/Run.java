package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.cli.output.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/// What one run of the command line gave.
record Run(int status, String out, String err) {
  static final Path ROOT = Path.of(System.getProperty("millrace.root"));

  private static String[] strings(Object[] args) {
    return Arrays.stream(args).map(String::valueOf).toArray(String[]::new);
  }

  static Run of(Object... args) {
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    int status =
        Main.run(new Terminal(out, new PrintStream(err, true, UTF_8), false), strings(args));
    return new Run(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  /// Returns the command that runs `main` in a JVM of its own.
  static List<String> java(String heap, Class<?> main, Object... args) {
    return Stream.concat(
            Stream.of(
                System.getProperty("java.home") + "/bin/java",
                "@" + ROOT.resolve("scripts/jvm.options"),
                "-Xmx" + heap,
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()),
            Stream.of(strings(args)))
        .toList();
  }

  static Run ofProcess(List<String> command) throws Exception {
    return ofProcess(command, Map.of());
  }

  static Run ofProcess(List<String> command, Map<String, String> variables) throws Exception {
    var builder = new ProcessBuilder(command);
    builder.environment().putAll(variables);
    return ofProcess(builder);
  }

  static Run ofProcess(ProcessBuilder builder) throws Exception {
    Process process = builder.start();
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      Future<byte[]> err = threads.submit(process.getErrorStream()::readAllBytes);
      String out = new String(process.getInputStream().readAllBytes(), UTF_8);
      return new Run(process.waitFor(), out, new String(err.get(), UTF_8));
    }
  }

  Run ok() {
    assertThat(status).as(err).isZero();
    return this;
  }

  JsonNode json() throws IOException {
    return new ObjectMapper().readTree(ok().out);
  }

  /// Checks for exit status 1, and one last line with no stack trace that holds all of `words`.
  void fails(String... words) {
    assertThat(status).as(err).isEqualTo(1);
    assertThat(err).doesNotContain("\tat ");
    assertThat(err.lines().toList().getLast()).startsWith("millrace: ").contains(words);
  }
}
