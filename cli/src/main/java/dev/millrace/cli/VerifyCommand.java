package dev.millrace.cli;

import static dev.millrace.Parallelism.AUTOTUNE;

import dev.millrace.Dataset;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Format;
import dev.millrace.cli.output.Meter;
import dev.millrace.cli.output.Terminal;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.ImageStep;
import dev.millrace.image.Images;
import dev.millrace.paths.ShardGap;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.tfrecord.SequenceExample;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import picocli.CommandLine.Command;

/// `millrace verify`.
@Command(
    name = "verify",
    description = "Reads and decodes everything, and names every bad file or record.",
    footer = "%nExample: millrace verify photos/")
final class VerifyCommand extends DataCommand {
  private final AtomicLong bad = new AtomicLong();
  private final AtomicLong opaque = new AtomicLong();

  @Override
  int run(Data data, Terminal terminal) {
    Consumer<DataException> report =
        failure -> {
          bad.incrementAndGet();
          terminal.result(Skipping.describe(failure));
        };
    for (ShardGap gap : data.missingShards()) {
      bad.addAndGet(gap.missing());
      terminal.result(gap.toString());
    }
    ImageStep decoder = options.decoder("image").ownChannels();
    Consumer<byte[]> decode =
        bytes -> {
          var _ = decoder.apply(Row.of(ImageFolder.IMAGE, BytesTensor.scalar(bytes)));
        };
    try (var meter =
        new Meter(terminal, "records", data.format() == Format.IMAGES ? data.files().size() : 0)) {
      Consumer<Dataset<?>> drain =
          records -> records.skipErrors(Long.MAX_VALUE, report).forEach(_ -> meter.add(1));
      switch (data.format()) {
        case IMAGES ->
            drain.accept(
                Dataset.listFiles(data.files()).map(file -> checkImage(file, decode), AUTOTUNE));
        case CSV -> checkCsv(data, drain, report);
        case TFRECORD -> {
          for (DataFile file : data.files()) {
            try {
              drain.accept(
                  data.withFiles(List.of(file))
                      .storedRecords()
                      .map(record -> checkRecord(record, decode), AUTOTUNE));
            } catch (StorageException e) {
              report.accept(e);
            }
          }
        }
      }
      terminal.result(
          String.format(
              Locale.ROOT,
              "%,d sound and %,d bad in %,d %s file(s)%s",
              meter.count(),
              bad.get(),
              data.files().size(),
              data.format(),
              opaque.get() == 0 ? "" : "; " + opaque + " sound payload(s) are not Examples"));
    }
    return bad.get() == 0 ? 0 : 1;
  }

  private static boolean checkImage(DataFile file, Consumer<byte[]> decode) {
    try {
      decode.accept(file.read());
      return true;
    } catch (StorageException e) {
      throw new DataException(e.problem(), null, null, e); // Here it is one more bad file.
    }
  }

  private boolean checkRecord(byte[] record, Consumer<byte[]> decode) {
    SequenceExample example;
    try {
      example = SequenceExample.parse(record);
    } catch (DataException _) {
      opaque.incrementAndGet();
      return true;
    }
    example
        .context()
        .names()
        .forEach(name -> checkImages(name, example.context().find(name), decode));
    example
        .listNames()
        .forEach(name -> example.steps(name).forEach(step -> checkImages(name, step, decode)));
    return true;
  }

  private static void checkImages(String name, Optional<Tensor> feature, Consumer<byte[]> decode) {
    if (feature.orElse(null) instanceof BytesTensor strings) {
      try {
        strings.toList().stream().filter(Images::isImage).forEach(decode);
      } catch (DataException e) {
        throw new DataException("in the feature '" + name + "', " + e.problem(), null, null, e);
      }
    }
  }

  /// A file that stops the reading of all is reported and left out, and the others are read again.
  private static void checkCsv(
      Data data, Consumer<Dataset<?>> drain, Consumer<DataException> report) {
    var files = new ArrayList<>(data.files());
    while (!files.isEmpty()) {
      boolean begun = false;
      try {
        Dataset<Row> rows = data.csv().read(files);
        begun = true;
        drain.accept(rows);
        return;
      } catch (DataException e) {
        int at =
            files.stream()
                .map(DataFile::path)
                .toList()
                .indexOf(e.origin().flatMap(Origin::file).orElse(""));
        if (at < 0) {
          throw e;
        }
        report.accept(e);
        files.subList(begun ? 0 : at, at + 1).clear();
      }
    }
  }
}
