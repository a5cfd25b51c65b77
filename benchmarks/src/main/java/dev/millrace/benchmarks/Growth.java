package dev.millrace.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.Dataset;
import dev.millrace.csv.Csv;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.TfRecords;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/// Shows how the time of a pass grows with a table's rows and with its columns.
final class Growth {
  private Growth() {}

  /// A table with numbers in its even columns and words in its odd ones. A tenth of the cells are
  /// empty.
  private record Table(int rows, int columns) {
    List<Feature<?>> features() {
      return IntStream.range(0, columns)
          .<Feature<?>>mapToObj(c ->
              c % 2 == 0
                  ? Feature.floats("i" + c).withDefault(0)
                  : Feature.bytes("i" + c).withDefault(""))
          .toList();
    }

    /// Returns a pass over the table in a format, `csv` or `tfrecord`.
    LongSupplier pass(String data, String format) {
      String path = data + "/derived/" + rows + "x" + columns + ".";
      if (!Files.exists(Path.of(path + "tfrecord"))) {
        write(path);
      }
      Dataset<Row> parsed =
          format.equals("csv")
              ? Csv.reader().columns(features().toArray(Feature<?>[]::new)).read(path + format)
              : TfRecords.read(path + format).map(Examples.parser(features()));
      return Bench.pass(parsed.shuffle(1000).batch(256).prefetch());
    }

    private void write(String path) {
      var random = new SplittableRandom(0);
      var text = new StringBuilder(features().stream().map(Feature::name).collect(joining(",")));
      for (long cell = 0; cell < (long) rows * columns; cell++) {
        text.append(cell % columns == 0 ? '\n' : ',');
        if (random.nextInt(10) > 0) {
          text.append(cell % 2 == 0 ? "" : "w").append(random.nextInt(10_000));
        }
      }
      DataFile.of(path + "csv").write(text.toString().getBytes(UTF_8));
      TfRecords.write(
          Csv.reader()
              .columns(features().toArray(Feature<?>[]::new))
              .read(path + "csv")
              .map(Examples::toBytes),
          path + "tfrecord");
    }
  }

  static void run(String data) {
    for (String format : List.of("tfrecord", "csv")) {
      compare(data, format, new Table(500_000, 50), new Table(50_000, 50));
      compare(data, format, new Table(50_000, 500), new Table(50_000, 50));
      compare(data, format, new Table(10_000, 5000), new Table(10_000, 500));
    }
  }

  private static void compare(String data, String format, Table large, Table small) {
    List<LongSupplier> passes = List.of(large.pass(data, format), small.pass(data, format));
    Bench.sink = Checks.rates(passes)[0]; // The passes are short, and one does not warm the JVM up.
    double[] rates = Checks.rates(passes);
    Checks.row(
        String.format(
            Locale.ROOT,
            "Microseconds for %,d × %,d cells of %s against %,d × %,d",
            large.rows,
            large.columns,
            format,
            small.rows,
            small.columns),
        large.rows * 1e6 / rates[0],
        small.rows * 1e6 / rates[1]);
  }
}
