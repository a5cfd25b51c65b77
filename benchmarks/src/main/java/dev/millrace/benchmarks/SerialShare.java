package dev.millrace.benchmarks;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordingFile;

/// Measures the share of a pass's CPU time that more cores would not divide. It needs Linux, where
/// Flight Recorder samples CPU time.
final class SerialShare {
  private static final String SAMPLE = "jdk.CPUTimeSample";

  private SerialShare() {}

  static void run(String data) {
    for (String name : List.of("clicks", "clicks-one-file", "clicks-csv", "clicks-csv-one-file")) {
      LongSupplier pass = requireNonNull(Bench.workloads().get(name)).apply(data);
      repeat(pass, Duration.ofSeconds(5));
      List<RecordedStackTrace> samples = sample(pass);
      long serial =
          samples.stream().filter(stack -> isSerial(stack, name.equals("clicks"))).count();
      if (serial == 0) {
        throw new IllegalStateException("no sample was of a feeder or the consumer");
      }
      System.out.printf(
          Locale.ROOT,
          "| CPU samples in the serial stages of `%s`, against all | %,d | %,d | %.3f |%n",
          name,
          serial,
          samples.size(),
          (double) serial / samples.size());
    }
  }

  private static List<RecordedStackTrace> sample(LongSupplier pass) {
    try (var recording = new Recording()) {
      recording.enable(SAMPLE).with("throttle", "4ms");
      recording.start();
      repeat(pass, Duration.ofSeconds(15));
      recording.stop();
      Path file = Files.createTempFile("millrace", ".jfr");
      try {
        recording.dump(file);
        return RecordingFile.readAllEvents(file).stream()
            .filter(event -> event.getEventType().getName().equals(SAMPLE))
            .map(RecordedEvent::getStackTrace)
            .filter(Objects::nonNull)
            .toList();
      } finally {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /// The consumer and each stage's feeder are serial. Tasks are not, and nor are the readers of
  /// interleaved files, since each file has its own.
  private static boolean isSerial(RecordedStackTrace stack, boolean interleavesFiles) {
    Set<String> methods =
        stack.getFrames().stream()
            .map(frame ->
                frame.getMethod().getType().getName().replaceAll(".*\\.", "")
                    + "."
                    + frame.getMethod().getName())
            .collect(toSet());
    return (stack.isTruncated()
            || methods.contains("AsyncCursor.feed")
            || methods.contains("SerialShare.repeat"))
        && !(interleavesFiles && methods.contains("FilesPlan$Reading.fill"));
  }

  private static void repeat(LongSupplier pass, Duration time) {
    long end = System.nanoTime() + time.toNanos();
    while (System.nanoTime() < end) {
      Bench.sink = (double) pass.getAsLong();
    }
  }
}
