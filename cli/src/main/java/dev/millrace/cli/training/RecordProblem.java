package dev.millrace.cli.training;

import static dev.millrace.Parallelism.AUTOTUNE;
import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.Pure;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Format;
import dev.millrace.cli.data.ImageSample;
import dev.millrace.cli.data.Summary;
import dev.millrace.cli.data.Survey;
import dev.millrace.cli.output.Terminal;
import dev.millrace.cli.output.TextTable;
import dev.millrace.csv.CsvReader;
import dev.millrace.error.DataException;
import dev.millrace.spelling.Names;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import dev.millrace.tfrecord.Examples;
import dev.millrace.train.ModelInput;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/// Infers the problem in TFRecord or CSV data.
record RecordProblem(Data data, Problem.Choices choices, Survey survey, Terminal terminal) {
  /// Constants, so that the order is the same on every machine. Together they fit a 256 MB heap's
  /// budget.
  private static final long BUFFER_BYTES = 64_000_000;

  private static final int RECORD_OVERHEAD = 100;

  Problem infer() {
    if (survey.records() == 0) {
      throw data.failure("there are no records");
    }
    Summary label =
        feature(
            choices.label() != null ? choices.label() : "label",
            choices.label() != null ? "" : "; name the label with --label");
    choices.excluded().forEach(name -> feature(name, ""));
    List<Summary> others =
        survey.features().values().stream()
            .filter(summary -> !summary.name.equals(label.name))
            .toList();
    List<Summary> allowed =
        others.stream().filter(summary -> !choices.excluded().contains(summary.name)).toList();
    Optional<Summary> encoded = allowed.stream().filter(Summary::isImage).findFirst();
    Optional<RawPixels> raw =
        encoded.isPresent() || data.options().isFirstRelease()
            ? Optional.empty()
            : RawPixels.find(data, survey, allowed);
    Optional<Summary> image = encoded.or(() -> raw.map(pixels -> feature(pixels.feature(), "")));
    survey.features().values().stream()
        .filter(summary -> !choices.excluded().contains(summary.name))
        .forEach(this::refuseStrayText);
    Target target = Target.of(data, label, choices.task(), image.isPresent(), terminal);
    var table = new TextTable("feature", "type", "shape", "use");
    Optional<Shape> shape =
        image.map(summary -> {
          ImageSample sample =
              raw.isPresent()
                  ? raw.get().shapes(data)
                  : ImageSample.of(
                      data.records().map(Examples.parser(Feature.bytes(summary.name))),
                      summary.name,
                      data.options());
          Shape chosen = Problem.shapeFor(sample, choices);
          table.add(
              summary.name,
              raw.isPresent() ? "raw pixels" : "image",
              sample.toString(),
              Problem.useOf(chosen));
          return chosen;
        });
    List<Column> columns =
        image.isEmpty()
            ? new ColumnChoice(data, choices, survey, terminal).of(others)
            : others.stream()
                .filter(summary -> !image.equals(Optional.of(summary)))
                .map(summary ->
                    Column.unused(
                        summary,
                        allowed.contains(summary) ? "the model reads the image" : "excluded"))
                .toList();
    columns.forEach(column ->
        table.add(
            column.summary().name,
            column.summary().type(),
            column.summary().shape(),
            column.use()));
    table.add(label.name, label.type(), label.shape(), target.toString());
    List<Column> used = columns.stream().filter(Column::isUsed).toList();
    refuseAlikeNames(used);
    Stream<Summary> sizes =
        raw.stream()
            .flatMap(pixels -> pixels.sizes().stream())
            .filter(name -> !name.equals(label.name))
            .map(name -> feature(name, ""));
    List<Summary> parsed =
        Stream.of(used.stream().map(Column::summary), sizes, Stream.of(label))
            .flatMap(some -> some)
            .toList();
    List<ModelInput> inputs =
        image.isPresent()
            ? List.of(ModelInput.numeric(image.get().name))
            : used.stream().map(column -> requireNonNull(column.encoding())).toList();
    return new Problem(
        survey.records(),
        target,
        Stream.concat(image.stream(), used.stream().map(Column::summary))
            .map(summary -> summary.name)
            .toList(),
        inputs,
        shape,
        table.lines(),
        (other, shuffle) -> {
          Dataset<Row> rows =
              read(other, parsed, image, shuffle).map(encoder(used, target, image, raw));
          return image.isEmpty()
              ? rows
              : rows.map(
                  raw.isPresent()
                      ? raw.get().scaler(shape.orElseThrow())
                      : Problem.decoder(other, image.get().name, shape.orElseThrow()));
        });
  }

  private Summary feature(String name, String cure) {
    Summary summary = survey.features().get(name);
    if (summary == null) {
      throw data.failure(
          "there is no "
              + (data.format() == Format.CSV ? "column" : "feature")
              + " "
              + Names.withGuess(name, survey.features().keySet())
              + "; there are "
              + survey.features().keySet()
              + cure);
    }
    return summary;
  }

  /// Python makes an argument of each input's name, and cannot load a model in which two coincide.
  private void refuseAlikeNames(List<Column> columns) {
    var seen = new HashMap<String, String>();
    for (Column column : columns) {
      String name = column.summary().name;
      String other = seen.put(name.replaceAll("[^\\p{L}\\p{N}]", "_"), name);
      if (other != null) {
        throw data.failure(
            "Python could not load a model with both '"
                + other
                + "' and '"
                + name
                + "' as inputs; rename one, or --exclude it");
      }
    }
  }

  /// One mistyped cell makes a CSV column text, and one-hot numbers would train without complaint.
  /// Such a column is read again as numbers, which fails at that cell.
  private void refuseStrayText(Summary summary) {
    if (data.format() != Format.CSV
        || !summary.isText()
        || data.options().statedTypes().containsKey(summary.name)) {
      return;
    }
    long numbers = 0;
    long others = 0;
    for (Map.Entry<Object, Long> word : summary.commonest(Integer.MAX_VALUE)) {
      String text = word.getKey().toString().strip();
      if (text.matches("0\\d+|\\d{19,}")) {
        return; // A code.
      }
      boolean number = text.matches("[-+]?[\\d.,]*\\d[\\d.,]*([eE][-+]?\\d+)?");
      numbers += number ? word.getValue() : 0;
      others += number || text.matches("(?i)n/?a|nan|null|none|[-?.]") ? 0 : word.getValue();
    }
    if ((others == 1 && numbers > 1)
        || 50 * others < numbers
        || (5 * others < numbers && summary.distinct() > 20)) {
      try {
        var _ =
            data.options()
                .csvLayout()
                .select()
                .type(summary.name, DType.FLOAT64)
                .read(data.files())
                .count();
      } catch (DataException e) {
        throw new DataException(
            e.problem()
                + ", though nearly all its cells are numbers. Mend the cell, name it with --missing, or use --type "
                + summary.name
                + "=text",
            e.origin().orElse(null),
            null,
            e);
      }
    }
  }

  private Dataset<Row> read(
      Data from, List<Summary> features, Optional<Summary> image, Shuffle shuffle) {
    boolean shuffled = shuffle != Shuffle.NONE;
    // Compression hides the records' size, so it is taken from their features.
    long each =
        RECORD_OVERHEAD
            + survey.features().values().stream().mapToLong(Summary::bytes).sum()
                / survey.records();
    int buffer =
        Math.clamp(BUFFER_BYTES / each, 1, (int) Math.min(survey.records(), Integer.MAX_VALUE));
    if (from.format() == Format.CSV) {
      CsvReader reader = from.options().csvLayout().select();
      for (Summary feature : features) {
        reader =
            reader.type(
                feature.name,
                feature.isText()
                    ? DType.BYTES
                    : feature.dtype().orElseThrow() == DType.INT64
                            && feature.equals(features.getLast())
                        ? DType.INT64
                        : DType.FLOAT64);
      }
      if (shuffled && shuffle != Shuffle.BUFFER) {
        return shuffle.byIndex(reader.read(from.files()), each);
      }
      if (!shuffled || buffer == survey.records() || from.files().size() == 1) {
        Dataset<Row> rows = reader.read(from.files());
        return shuffled ? rows.shuffle(buffer) : rows;
      }
      // Inside an interleave the rows are parsed already, and several times as large.
      return Dataset.listFiles(from.files())
          .shuffleAll()
          .interleave(reader::read, AUTOTUNE)
          .shuffle(Math.max(1, buffer / 8));
    }
    var keys = new ArrayList<Feature<?>>();
    image.ifPresent(summary -> keys.add(Feature.bytes(summary.name)));
    for (Summary feature : features) {
      Feature<?> key = Feature.of(feature.name, feature.dtype().orElseThrow());
      boolean always =
          feature.present() == survey.records() && (shuffled || feature.equals(features.getLast()));
      keys.add(
          always
              ? Feature.of(feature.name, key.dtype(), feature.length().orElseThrow())
              : key.variableLength().orEmpty());
    }
    if (!shuffled) {
      requireSome(from, keys);
      return from.records().map(Examples.parser(keys));
    }
    return (shuffle == Shuffle.BUFFER
            ? from.interleavedRecords().shuffle(buffer)
            : shuffle.byIndex(from.records(), each))
        .map(Examples.parser(keys));
  }

  /// A feature that training always has must not be absent from validation data unnoticed.
  private void requireSome(Data from, List<Feature<?>> keys) {
    Set<String> seen =
        from.records()
            .take(1000)
            .map(Examples::parse)
            .reduce(
                new HashSet<>(),
                (names, row) -> {
                  names.addAll(row.names());
                  return names;
                });
    for (Feature<?> key : keys) {
      if (!seen.isEmpty()
          && !seen.contains(key.name())
          && feature(key.name(), "").present() == survey.records()) {
        throw from.failure(
            "there is no feature '"
                + key.name()
                + "', which the training data has; there are "
                + new TreeSet<>(seen));
      }
    }
  }

  private static Pure<Row, Row> encoder(
      List<Column> columns, Target target, Optional<Summary> image, Optional<RawPixels> raw) {
    List<Function<Row, Tensor>> readers = columns.stream().map(Column::reader).toList();
    Function<Row, FloatTensor> label = target.encoder();
    return row -> {
      Row encoded = Row.empty().with(target.name(), label.apply(row));
      for (int c = 0; c < columns.size(); c++) {
        encoded = encoded.with(columns.get(c).summary().name, readers.get(c).apply(row));
      }
      return image.isEmpty()
          ? encoded
          : encoded.with(
              image.get().name,
              raw.isPresent() ? raw.get().pixels(row) : row.get(image.get().name));
    };
  }
}
