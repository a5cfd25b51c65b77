package dev.millrace.python;

import dev.millrace.Dataset;
import dev.millrace.OnEmpty;
import dev.millrace.Remainder;
import dev.millrace.columns.FeatureWriter;
import dev.millrace.csv.Csv;
import dev.millrace.csv.CsvReader;
import dev.millrace.csv.Quoting;
import dev.millrace.error.DataException;
import dev.millrace.format.Format;
import dev.millrace.format.Formats;
import dev.millrace.format.ReadSettings;
import dev.millrace.spelling.Names;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.text.Packing;
import dev.millrace.tokenizer.Tokenizer;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/// Builds the pipeline that the options of Python's `load` describe.
final class LoadedPipeline {
  private final Message options;
  private final List<Source> sources;
  private final Source first;
  private final List<Feature<?>> columns;
  private final Source.Holdout holdout;
  private final List<String> flags = new ArrayList<>();

  LoadedPipeline(Message options) {
    this.options = options;
    ReadSettings settings = settings();
    sources =
        options.list("sources", Message.class).stream()
            .map(source -> new Source(source.list("paths", String.class), settings))
            .toList();
    first = sources.getFirst();
    columns = columns();
    holdout = new Source.Holdout(options.number("validation_split"), options.is("validation"));
    if (sources.stream().anyMatch(source -> !source.data.classes().equals(first.data.classes()))) {
      throw new IllegalArgumentException(
          "the sources have different classes, so their labels would not agree");
    }
  }

  private ReadSettings settings() {
    var types = new LinkedHashMap<String, DType>();
    options
        .object("types")
        .fields()
        .forEach((name, type) ->
            types.put(
                name,
                Stream.of(DType.values())
                    .filter(known -> known.name().equalsIgnoreCase(type.toString()))
                    .findFirst()
                    .orElseThrow(() ->
                        new IllegalArgumentException(
                            "the type of '"
                                + name
                                + "' must be one of "
                                + List.of(DType.values())
                                + ", not '"
                                + type
                                + "'"))));
    Format format =
        !options.has("format")
            ? null
            : Formats.named(options.text("format"))
                .orElseThrow(() ->
                    new IllegalArgumentException(
                        "format must be one of "
                            + Formats.all().stream().map(Format::name).toList()));
    return new ReadSettings(
        format,
        csvLayout(options.object("csv")),
        types,
        options.has("sample_rows") ? options.whole("sample_rows") : null,
        null,
        null,
        false,
        false,
        "");
  }

  private static CsvReader csvLayout(Message csv) {
    CsvReader reader = Csv.reader().partitions();
    for (String name : csv.fields().keySet()) {
      reader =
          switch (name) {
            case "separator" ->
                csv.text(name).equals("whitespace")
                    ? reader.alignedColumns()
                    : reader.separator(character(csv, name));
            case "decimal" -> reader.decimalMark(character(csv, name));
            case "comment" ->
                csv.text(name).equals("none")
                    ? reader.noComments()
                    : reader.comment(character(csv, name));
            case "quotes" ->
                reader.quoting(Quoting.valueOf(csv.text(name).toUpperCase(Locale.ROOT)));
            case "encoding" -> reader.encoding(Charset.forName(csv.text(name)));
            case "header" -> reader.header(csv.is(name));
            case "row_names" -> reader.rowNames(csv.is(name));
            case "title_rows" -> reader.titleRows(csv.integer(name));
            case "names" -> reader.names(csv.list(name, String.class).toArray(String[]::new));
            case "missing" -> reader.missing(csv.list(name, String.class).toArray(String[]::new));
            default -> throw new IllegalArgumentException("csv has no setting '" + name + "'");
          };
    }
    return reader;
  }

  private static char character(Message csv, String name) {
    if (csv.text(name).length() != 1) {
      throw new IllegalArgumentException(name + " takes one character");
    }
    return csv.text(name).charAt(0);
  }

  private List<Feature<?>> columns() {
    var all = new LinkedHashMap<String, Feature<?>>();
    first.columns().forEach(column -> all.put(column.name(), column));
    if (all.isEmpty()) {
      var _ = first.data.rows().take(1).count();
      throw first.data.failure("there are no records");
    }
    Function<String, Feature<?>> named =
        name ->
            Optional.ofNullable(all.get(name))
                .orElseThrow(() ->
                    first.data.failure(
                        "there is no column "
                            + Names.withGuess(name, all.keySet())
                            + "; there are "
                            + all.keySet()));
    options
        .list("lists", String.class)
        .forEach(name -> all.put(name, named.apply(name).variableLength()));
    Map<String, Object> defaults = options.object("defaults").fields();
    var _ = defaults.keySet().stream().map(named).toList(); // Each must be there.

    Stream<String> wanted =
        options.has("columns")
            ? options.list("columns", String.class).stream()
            : options.has("pack") ? Stream.of(packedFrom()) : all.keySet().stream();
    return wanted
        .map(named)
        .<Feature<?>>map(column ->
            switch (defaults.get(column.name())) {
              case null -> withMarkedGaps(column);
              case String text -> column.withDefault(text);
              case Boolean flag -> column.withDefault(flag ? 1 : 0);
              case Double number -> column.withDefault(number.doubleValue());
              case Object number -> column.withDefault(((Number) number).longValue());
            })
        .toList();
  }

  private Feature<?> withMarkedGaps(Feature<?> column) {
    if (column.dtype() != DType.BOOL || column.isVariableLength() || column.shape().rank() > 0) {
      return FeatureWriter.orMissing(column);
    }
    flags.add(column.name());
    return FeatureWriter.orMissing(Feature.of(column.name(), DType.INT32));
  }

  private String packedFrom() {
    return options.has("tokenizer")
        ? options.object("tokenizer").text("column")
        : options.object("pack").text("column");
  }

  Pipeline build() {
    int size = options.integer("batch_size");
    boolean drops = options.is("drop_last");
    Dataset<Row> rows =
        rows(
            failure ->
                System.getLogger("dev.millrace")
                    .log(System.Logger.Level.WARNING, "skipped " + failure.getMessage()),
            true);
    Dataset<Batch<Row>> batches =
        rows.batch(size, drops ? Remainder.DROP : Remainder.KEEP)
            .prefetch()
            .withSeed(options.whole("seed"));
    return new Pipeline(
        batches,
        () -> drops ? countRows(rows) / size : Math.ceilDiv(countRows(rows), size),
        first.data.classes(),
        true,
        List.copyOf(flags));
  }

  private long countRows(Dataset<Row> rows) {
    boolean skips = options.whole("skip_errors") > 0;
    if (options.is("stop_at_first") && sources.size() > 1) {
      return -1;
    } // It differs from epoch to epoch.
    boolean allRecords = holdout.share() == 0 && !skips && !options.has("pack");
    return allRecords
        ? sources.stream().mapToLong(Source::count).sum()
        : rows.cardinality().count().orElseGet(() -> rows(_ -> {}, skips).count());
  }

  private Dataset<Row> rows(Consumer<DataException> onSkip, boolean decodes) {
    List<Dataset<Row>> each =
        sources.stream()
            .map(source ->
                source
                    .rows(columns, options.is("shuffle"), holdout)
                    .map(new DeclaredColumns(columns)))
            .toList();
    Dataset<Row> rows =
        each.size() == 1
            ? each.getFirst()
            : Dataset.sampleFrom(
                each,
                options.is("stop_at_first") ? OnEmpty.STOP : OnEmpty.CONTINUE,
                options.list("sources", Message.class).stream()
                    .mapToDouble(source -> source.number("weight"))
                    .toArray());
    if (decodes
        && (options.has("image")
            || (first.data.format().hasOneRecordPerFile()
                && columns.stream().anyMatch(column -> first.holdsImages(column.name()))))) {
      rows =
          rows.map(
              ImageSteps.of(imageColumn(), options.object("image").list("steps", Message.class)));
    }
    if (options.has("tokenizer")) {
      rows = rows.map(tokenizer(options.object("tokenizer")));
    }
    if (options.whole("skip_errors") > 0) {
      rows = rows.skipErrors(options.whole("skip_errors"), onSkip);
    }
    return options.has("pack") ? rows.apply(packing(options.object("pack"))) : rows;
  }

  private String imageColumn() {
    if (options.object("image").has("column")) {
      return options.object("image").text("column");
    }
    List<String> found = columns.stream().map(Feature::name).filter(first::holdsImages).toList();
    if (found.size() != 1) {
      throw first.data.failure(
          found.isEmpty()
              ? "no column holds images"
              : "the columns " + found + " all hold images; name one with Image(column)");
    }
    return found.getFirst();
  }

  private static Function<Row, Row> tokenizer(Message settings) {
    Tokenizer tokenizer = Tokenizer.load(settings.text("path"));
    tokenizer = settings.is("special_tokens") ? tokenizer : tokenizer.withoutSpecialTokens();
    tokenizer =
        settings.has("truncate") ? tokenizer.truncate(settings.integer("truncate")) : tokenizer;
    return tokenizer.encoder(settings.text("column"), settings.text("output"));
  }

  private Packing packing(Message settings) {
    String name =
        options.has("tokenizer")
            ? options.object("tokenizer").text("output")
            : settings.text("column");
    DType type =
        columns.stream()
            .filter(column -> column.name().equals(name) && column.dtype() == DType.INT32)
            .map(Feature::dtype)
            .findFirst()
            .orElse(DType.INT64);
    Packing packing =
        Packing.of(Feature.of(name, type).variableLength(), settings.integer("length"))
            .padding(settings.whole("padding"));
    return settings.has("separator") ? packing.separator(settings.whole("separator")) : packing;
  }
}
