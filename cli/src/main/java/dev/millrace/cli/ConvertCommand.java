package dev.millrace.cli;

import dev.millrace.Dataset;
import dev.millrace.auto.run.HeldOutChecks;
import dev.millrace.cli.data.Conversion;
import dev.millrace.cli.output.Json;
import dev.millrace.cli.output.Meter;
import dev.millrace.cli.output.Terminal;
import dev.millrace.format.ImageSize;
import dev.millrace.format.UsageException;
import dev.millrace.format.convert.DiskShuffle;
import dev.millrace.format.convert.Narrowing;
import dev.millrace.format.table.DataSource;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.lock.FolderLock;
import dev.millrace.tfrecord.Compression;
import dev.millrace.tfrecord.ShardWriter;
import dev.millrace.tfrecord.TfRecords;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// `millrace convert`.
@Command(
    name = "convert",
    description = "Writes the data as TFRecord shards of equal numbers of records.",
    footer = "%nExample: millrace convert photos/ --out shards --image-size 256 --shuffle")
final class ConvertCommand extends DataCommand {
  private static final int SAMPLE = 200;

  @Option(
      names = "--out",
      required = true,
      paramLabel = "DIR",
      description = "The folder for the shards.")
  private String out = "";

  @Option(
      names = "--prefix",
      paramLabel = "NAME",
      description = "What the shards' names start with. Default: data.")
  private String name = "data";

  @Option(
      names = "--shards",
      paramLabel = "N",
      description = "The number of shards. Default: one for each 128 MB.")
  private @Nullable Integer shards;

  @Option(
      names = "--shuffle",
      description = "Shuffle all records uniformly, through temporary files in DIR.")
  private boolean shuffle;

  @Option(names = "--seed", paramLabel = "N", description = "The shuffle's seed. Default: 0.")
  private long seed;

  @Option(
      names = "--image-size",
      paramLabel = "SIZE",
      converter = ImageSizeConverter.class,
      description =
          "Resize image files to N or HEIGHTxWIDTH. JPEG stays JPEG, and the others become PNG.")
  private @Nullable ImageSize imageSize;

  @Option(
      names = "--compression",
      paramLabel = "KIND",
      description = "none, gzip or zlib. Default: none.")
  private Compression compression = Compression.NONE;

  @Mixin private Skipping skipping = new Skipping();

  private final Narrowing narrowing = new Narrowing();

  @Override
  void check() {
    UsageException.atLeast(1, shards, "--shards");
    skipping.check();
    if (out.isEmpty() || name.isEmpty() || name.startsWith(".") || name.contains("/")) {
      throw new UsageException("--out needs a folder, and --prefix a file name that is not hidden");
    }
  }

  @Override
  int run(DataSource data, Terminal terminal) {
    HeldOutChecks.refuseParts(data, "one set of shards");
    Conversion conversion =
        Conversion.of(
            data, shuffle ? OptionalLong.of(seed) : OptionalLong.empty(), imageSize, narrowing);
    Dataset<byte[]> records = conversion.examples();
    DataFile folder = DataFile.of(out);
    long bytes =
        shards != null && !shuffle
            ? 0
            : conversion
                .knownBytes()
                .orElseGet(() -> estimateBytes(data, skipping.applyQuietly(records), terminal));
    ShardWriter sharding =
        TfRecords.shards(folder.resolve(name).path())
            .count(
                shards != null ? shards : Math.clamp(Math.ceilDiv(bytes, 128_000_000), 1, 10_000))
            .compression(compression);
    try (var _ = FolderLock.take(folder, "convert " + name);
        var meter = new Meter(terminal, "records", data.knownCount().orElse(0));
        var scattered =
            new DiskShuffle(folder.resolve(".millrace-" + name + "-piles"), bytes, seed)) {
      Dataset<byte[]> valid =
          skipping
              .apply(records, terminal)
              .map(record -> {
                meter.add(1);
                return record;
              });
      Dataset<byte[]> ordered =
          shuffle && !conversion.isShuffled() ? scattered.of(valid) : valid.prefetch();
      List<DataFile> written =
          sharding.write(ordered.concatenate(Dataset.fromGenerator(() -> finish(data, folder))));
      List<String> rounded = narrowing.roundedColumns();
      if (!rounded.isEmpty()) {
        terminal.message(
            "an Example holds float32, so digits past the seventh were rounded in " + rounded);
      }
      skipping.report(terminal);
      terminal.result(
          String.format(
              Locale.ROOT,
              "wrote %,d records to %,d shard(s) in %s",
              meter.count(),
              written.size(),
              out));
    }
    return 0;
  }

  /// Runs after the last record and before the shards are published, so that none is ever there
  /// without its classes, or with values that have lost too much.
  private Stream<byte[]> finish(DataSource data, DataFile folder) {
    var _ = narrowing.roundedColumns();
    List<String> classes = data.table().classes();
    if (!classes.isEmpty()) {
      folder.resolve(name + "-classes.json").write(Json.pretty(classes));
    }
    return Stream.empty();
  }

  /// If the number of records is known, a sample is measured. Other data is read once, since
  /// compression hides its size.
  private long estimateBytes(DataSource data, Dataset<byte[]> records, Terminal terminal) {
    OptionalLong count = data.knownCount();
    try (var meter = new Meter(terminal, "records measured", 0)) {
      long bytes =
          (count.isPresent() ? records.take(SAMPLE) : records)
              .reduce(
                  0L,
                  (sum, record) -> {
                    meter.add(1);
                    return sum + record.length + 16;
                  });
      return count.isPresent() ? bytes / Math.max(1, meter.count()) * count.getAsLong() : bytes;
    }
  }
}
