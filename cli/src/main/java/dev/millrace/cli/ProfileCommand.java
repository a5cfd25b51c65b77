package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Dataset;
import dev.millrace.cli.data.ProfiledPipeline;
import dev.millrace.cli.output.Meter;
import dev.millrace.cli.output.ProfileReport;
import dev.millrace.cli.output.Terminal;
import dev.millrace.format.ImageSize;
import dev.millrace.format.UsageException;
import dev.millrace.format.table.DataSource;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/// `millrace profile`.
@Command(
    name = "profile",
    description =
        "Runs the usual input pipeline on the data, and names its bottleneck and the fix.",
    footer = "%nExample: millrace profile 'shards/*.tfrecord' --html profile.html")
final class ProfileCommand extends DataCommand {
  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "How long to measure, after a warm-up of a third as long. Default: 6.")
  private double seconds = 6;

  @Option(
      names = "--batch-size",
      paramLabel = "N",
      description = "Examples in each batch. Default: 32.")
  private int batchSize = 32;

  @Option(
      names = "--image-size",
      paramLabel = "SIZE",
      converter = ImageSizeConverter.class,
      description = "The size to resize images to. Default: as train chooses it.")
  private @Nullable ImageSize imageSize;

  @Option(
      names = "--balance",
      paramLabel = "COLUMN",
      description = "Draw each of its values equally often, as a loader's balance does.")
  private @Nullable String balance;

  @Option(
      names = "--html",
      paramLabel = "FILE",
      description = "Also write a self-contained page with charts.")
  private @Nullable String html;

  @Override
  void check() {
    UsageException.atLeast(1, batchSize, "--batch-size");
    if (!(seconds > 0 && seconds <= 3600) || (html != null && !html.matches("(?i).+\\.html?"))) {
      throw new UsageException(
          "--seconds must be above 0 and at most 3600, and --html must end in .html");
    }
  }

  @Override
  int run(DataSource data, Terminal terminal) {
    Dataset<? extends Batch<?>> once = ProfiledPipeline.of(data, batchSize, imageSize, balance);
    if (once.take(1).count() == 0) {
      throw data.failure("there are no records");
    }
    Dataset<? extends Batch<?>> endless = once.repeat();
    measure(endless, seconds / 3, terminal);
    ProfileReport report = measure(endless, seconds, terminal);
    report.lines(once.explain()).forEach(terminal::result);
    if (html != null) {
      DataFile.of(html)
          .write(report.html(String.join(", ", data.paths()), once.explain()).getBytes(UTF_8));
    }
    return 0;
  }

  private static ProfileReport measure(
      Dataset<? extends Batch<?>> batches, double length, Terminal terminal) {
    Duration before = cpuTime();
    long end = System.nanoTime() + (long) (length * 1e9);
    try (var pass = batches.iterator();
        var meter = new Meter(terminal, "examples", 0)) {
      do {
        meter.add(pass.next().size());
      } while (System.nanoTime() - end < 0);
      return new ProfileReport(pass.statistics(), meter.count(), cpuTime().minus(before));
    }
  }

  private static Duration cpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO);
  }
}
