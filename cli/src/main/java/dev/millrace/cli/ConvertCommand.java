package dev.millrace.cli;

import static dev.millrace.tensor.Feature.uint8;

import dev.millrace.Dataset;
import dev.millrace.Pure;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Format;
import dev.millrace.cli.data.ImageSize;
import dev.millrace.cli.data.UsageException;
import dev.millrace.cli.output.Json;
import dev.millrace.cli.output.Meter;
import dev.millrace.cli.output.Terminal;
import dev.millrace.error.DataException;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.ImageStep;
import dev.millrace.image.Images;
import dev.millrace.lock.FolderLock;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.UInt8Tensor;
import dev.millrace.tfrecord.Compression;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.ShardWriter;
import dev.millrace.tfrecord.TfRecords;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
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
  private static final int JPEG_QUALITY = 95;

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
      converter = ImageSize.Converter.class,
      description =
          "Resize image files to N or HEIGHTxWIDTH. JPEG stays JPEG, and the others become PNG.")
  private @Nullable ImageSize imageSize;

  @Option(
      names = "--compression",
      paramLabel = "KIND",
      description = "none, gzip or zlib. Default: none.")
  private Compression compression = Compression.NONE;

  @Mixin private Skipping skipping = new Skipping();

  private final Set<String> rounded = new ConcurrentSkipListSet<>();

  @Override
  void check() {
    UsageException.atLeast(1, shards, "--shards");
    skipping.check();
    if (out.isEmpty() || name.isEmpty() || name.startsWith(".") || name.contains("/")) {
      throw new UsageException("--out needs a folder, and --prefix a file name that is not hidden");
    }
  }

  @Override
  int run(Data data, Terminal terminal) {
    if (imageSize != null && data.format() != Format.IMAGES) {
      throw new UsageException("--image-size applies to image files, not to " + data.format());
    }
    Dataset<byte[]> records =
        switch (data.format()) {
          case TFRECORD -> data.records();
          case CSV -> data.csv().read(data.files()).map(Pure.of(this::example));
          case IMAGES -> images(data.images());
        };
    DataFile folder = DataFile.of(out);
    long bytes =
        shards != null && !shuffle
            ? 0
            : estimateBytes(data, skipping.applyQuietly(records), terminal);
    ShardWriter sharding =
        TfRecords.shards(folder.resolve(name).path())
            .count(
                shards != null ? shards : Math.clamp(Math.ceilDiv(bytes, 128_000_000), 1, 10_000))
            .compression(compression);
    try (var _ = FolderLock.take(folder, "convert " + name);
        var meter =
            new Meter(
                terminal, "records", data.format() == Format.IMAGES ? data.files().size() : 0);
        var scattered =
            new DiskShuffle(folder.resolve(".millrace-" + name + "-piles"), bytes, seed)) {
      Dataset<byte[]> sound =
          skipping
              .apply(records, terminal)
              .map(record -> {
                meter.add(1);
                return record;
              });
      Dataset<byte[]> ordered =
          shuffle && data.format() != Format.IMAGES ? scattered.of(sound) : sound.prefetch();
      List<DataFile> written =
          sharding.write(
              ordered.concatenate(Dataset.fromGenerator(() -> noteClasses(data, folder))));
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
  /// without its classes.
  private Stream<byte[]> noteClasses(Data data, DataFile folder) {
    if (data.format() == Format.IMAGES && !data.images().classes().isEmpty()) {
      folder.resolve(name + "-classes.json").write(Json.pretty(data.images().classes()));
    }
    return Stream.empty();
  }

  /// Images are sampled, and other data is read once, since compression hides its size.
  private long estimateBytes(Data data, Dataset<byte[]> records, Terminal terminal) {
    boolean images = data.format() == Format.IMAGES;
    if (images && imageSize == null) {
      return data.bytes();
    }
    try (var meter = new Meter(terminal, "records measured", 0)) {
      long bytes =
          (images ? records.take(SAMPLE) : records)
              .reduce(
                  0L,
                  (sum, record) -> {
                    meter.add(1);
                    return sum + record.length + 16;
                  });
      return images ? bytes / Math.max(1, meter.count()) * data.files().size() : bytes;
    }
  }

  private byte[] example(Row row) {
    Row narrow = row;
    for (String column : row.names()) {
      if (row.find(column).orElse(null) instanceof DoubleTensor number) {
        float value = (float) number.get();
        if (Float.isInfinite(value) && Double.isFinite(number.get())) {
          throw new DataException(
              number.get()
                  + " in the column '"
                  + column
                  + "' is too large for an Example's float32; keep it with --type "
                  + column
                  + "=text");
        }
        if (!rounded.contains(column)
            && Double.parseDouble(Float.toString(value)) != number.get()) {
          rounded.add(column);
        }
        narrow = narrow.with(column, FloatTensor.scalar(value));
      }
    }
    return Examples.toBytes(narrow);
  }

  /// Every image is decoded, so that no bad one gets into a shard.
  private Dataset<byte[]> images(ImageFolder folder) {
    ImageStep decoder = options.decoder("image").ownChannels();
    ImageStep step =
        imageSize == null
            ? decoder
            : decoder.resizeAntialiased(imageSize.height(), imageSize.width()).toUint8();
    return (shuffle ? folder.files().shuffleAll().withSeed(seed) : folder.files())
        .map(folder.reader())
        .map(
            Pure.of(row -> {
              UInt8Tensor pixels = step.apply(row).get(uint8("image"));
              if (imageSize == null) {
                return Examples.toBytes(row);
              }
              boolean jpeg = row.get(ImageFolder.IMAGE).get()[0] == (byte) 0xff;
              return Examples.toBytes(
                  row.with(
                      ImageFolder.IMAGE,
                      BytesTensor.scalar(
                          jpeg
                              ? Images.encodeJpeg(pixels, JPEG_QUALITY)
                              : Images.encodePng(pixels))));
            }));
  }
}
