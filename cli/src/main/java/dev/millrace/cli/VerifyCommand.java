package dev.millrace.cli;

import dev.millrace.Dataset;
import dev.millrace.cli.output.Meter;
import dev.millrace.cli.output.Terminal;
import dev.millrace.error.DataException;
import dev.millrace.format.DataReader;
import dev.millrace.format.Verifier;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.ImageStep;
import dev.millrace.image.Images;
import dev.millrace.image.format.ImageFormat;
import dev.millrace.paths.ShardGap;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

/// `millrace verify`.
@Command(
    name = "verify",
    description = "Reads and decodes everything, and names every bad file or record.",
    footer = "%nExample: millrace verify photos/")
final class VerifyCommand extends DataCommand {
  private final AtomicLong bad = new AtomicLong();
  private final AtomicLong opaque = new AtomicLong();

  private static Stream<ShardGap> missingShards(String path) {
    return ShardGap.among(path, DataFile.of(path).list().stream().map(DataFile::path).toList())
        .stream();
  }

  @Override
  int run(DataReader data, Terminal terminal) {
    for (ShardGap gap : data.paths().stream().flatMap(VerifyCommand::missingShards).toList()) {
      bad.addAndGet(gap.missing());
      terminal.result(gap.toString());
    }
    try (var meter = new Meter(terminal, "records", data.knownCount().orElse(0))) {
      data.verify(
          new Printer(
              terminal, meter, ImageFormat.decoder(data.settings(), "image").ownChannels()));
      terminal.result(
          String.format(
              Locale.ROOT,
              "%,d sound and %,d bad in %,d %s file(s)%s",
              meter.count(),
              bad.get(),
              data.files().size(),
              data.format().name(),
              opaque.get() == 0 ? "" : "; " + opaque + " sound payload(s) are not Examples"));
    }
    return bad.get() == 0 ? 0 : 1;
  }

  /// Prints and counts what the reader finds.
  private final class Printer implements Verifier {
    private final Terminal terminal;
    private final Meter meter;
    private final ImageStep decoder;

    Printer(Terminal terminal, Meter meter, ImageStep decoder) {
      this.terminal = terminal;
      this.meter = meter;
      this.decoder = decoder;
    }

    @Override
    public void drain(Dataset<?> records) {
      records.skipErrors(Long.MAX_VALUE, this::report).forEach(_ -> meter.add(1));
    }

    @Override
    public void report(DataException failure) {
      bad.incrementAndGet();
      terminal.result(Skipping.describe(failure));
    }

    @Override
    public void checkImage(byte[] encoded) {
      var _ = decoder.apply(Row.of(ImageFolder.IMAGE, BytesTensor.scalar(encoded)));
    }

    @Override
    public void checkImages(String feature, Optional<Tensor> values) {
      if (values.orElse(null) instanceof BytesTensor strings) {
        try {
          strings.toList().stream().filter(Images::isImage).forEach(this::checkImage);
        } catch (DataException e) {
          throw new DataException(
              "in the feature '" + feature + "', " + e.problem(), null, null, e);
        }
      }
    }

    @Override
    public void countOpaque() {
      opaque.incrementAndGet();
    }
  }
}
