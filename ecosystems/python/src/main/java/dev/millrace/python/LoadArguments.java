package dev.millrace.python;

import static java.util.Objects.requireNonNull;

import dev.millrace.csv.CsvReader;
import dev.millrace.csv.Quoting;
import dev.millrace.error.spelling.Names;
import dev.millrace.format.Filter;
import dev.millrace.format.Format;
import dev.millrace.format.Formats;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.UsageException;
import dev.millrace.format.table.CsvOptions;
import dev.millrace.image.ImageStep;
import dev.millrace.image.transform.DeviceDecoding;
import dev.millrace.image.transform.Steps;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.columns.Weight;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.text.Overlong;
import dev.millrace.tokenizer.Tokenizer;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Turns the arguments of Python's `load` into the loader's options.
final class LoadArguments {
  private static final List<String> CSV_SETTINGS =
      List.of(
          "separator",
          "quotes",
          "comment",
          "row_names",
          "decimal",
          "encoding",
          "title_rows",
          "header",
          "names",
          "missing",
          "empty_rows");

  private LoadArguments() {}

  static LoadOptions optionsOf(Message given) {
    var options = new LoadOptions();
    options.sources =
        given.list("sources", Message.class).stream()
            .map(source ->
                new LoadOptions.Weighted(source.list("paths", String.class), weightOf(source)))
            .toList();
    options.settings = settingsOf(given);
    options.batchSize = given.integer("batch_size");
    UsageException.atLeast(1, options.batchSize, "the batch size");
    options.shuffles = given.is("shuffle");
    options.seed = given.whole("seed");
    options.dropsLast = given.is("drop_last");
    options.stopsAtFirst = given.is("stop_at_first");
    options.skippedErrors = given.whole("skip_errors");
    options.split = given.text("split");
    options.validationSplit = given.number("validation_split");
    options.classes = given.list("classes", String.class);
    options.filter =
        given.list("filters", Message.class).stream()
            .map(LoadArguments::allOf)
            .reduce(Filter::or)
            .orElse(Filter.NONE);
    options.versions = given.object("versions").map(Message::text);
    options.balance = given.ifGiven("balance", given::text);
    options.columns = given.ifGiven("columns", name -> given.list(name, String.class));
    options.defaults = given.object("defaults").fields();
    options.types = given.object("types").map(LoadArguments::kind);
    options.lists = Set.copyOf(given.list("lists", String.class));
    options.nullable = Set.copyOf(given.list("nullable", String.class));
    options.image = given.ifGiven("image", name -> decoding(given.object(name)));
    options.tokenizer = given.ifGiven("tokenizer", name -> tokenizing(given.object(name)));
    options.pack = given.ifGiven("pack", name -> pack(given.object(name), given.object("fills")));
    options.packsWhole = given.object("pack").is("whole");
    options.budget = given.ifGiven("tokens", name -> budget(given.object(name)));
    Message limited = given.object(given.has("pack") ? "pack" : "tokens");
    options.overlong =
        limited.has("overlong") ? limited.constant("overlong", Overlong.class) : Overlong.ERROR;
    options.steps = given.has("steps") ? given.whole("steps") : 0;
    options.reweightings =
        given.list("reweightings", Message.class).stream()
            .map(change ->
                new LoadOptions.Reweighting(
                    change.whole("epoch"),
                    change.whole("step"),
                    change.list("sources", Message.class).stream()
                        .map(LoadArguments::weightOf)
                        .toList()))
            .toList();
    options.preparedFrom = given.list("prepared_from", String.class);
    return options;
  }

  /// A weight is a list of steps, each followed by its value.
  private static Weight weightOf(Message source) {
    double[] pairs = source.numbers("weight");
    return new Weight(
        IntStream.range(0, pairs.length / 2)
            .mapToObj(knot -> new Weight.Knot((long) pairs[2 * knot], pairs[2 * knot + 1]))
            .toList());
  }

  private static LoadOptions.Budget budget(Message tokens) {
    return new LoadOptions.Budget(tokens.ifGiven("column", tokens::text), tokens.integer("count"));
  }

  private static Kind kind(Message types, String column) {
    String name = types.text(column).toLowerCase(Locale.ROOT);
    if (name.equals("bytes") || name.equals("object")) {
      return Kind.BINARY;
    }
    List<Kind> numbers =
        Stream.of(Kind.values())
            .filter(kind ->
                kind.isInteger() || kind.isFloat() || kind == Kind.BOOL || kind == Kind.DECIMAL)
            .toList();
    return numbers.stream()
        .filter(kind -> kind.toString().equals(name))
        .findFirst()
        .orElseThrow(() ->
            new IllegalArgumentException(
                "'"
                    + column
                    + "' takes bytes, object or one of "
                    + numbers
                    + ", not '"
                    + name
                    + "'"));
  }

  static LoadOptions.Decoding decoding(Message image) {
    return new LoadOptions.Decoding(
        image.ifGiven("column", image::text),
        column -> {
          ImageStep steps = ImageSteps.of(column, image.list("steps", Message.class));
          return image.is("encoded") ? new DeviceDecoding((Steps) steps) : steps;
        });
  }

  private static LoadOptions.Tokenizing tokenizing(Message settings) {
    Tokenizer tokenizer = Tokenizer.load(settings.text("path"));
    tokenizer = settings.is("special_tokens") ? tokenizer : tokenizer.withoutSpecialTokens();
    tokenizer =
        settings.has("truncate") ? tokenizer.truncate(settings.integer("truncate")) : tokenizer;
    String column = settings.text("column");
    String output = settings.text("output");
    return new LoadOptions.Tokenizing(column, output, tokenizer.encoder(column, output));
  }

  private static LoadOptions.Pack pack(Message pack, Message fills) {
    return new LoadOptions.Pack(
        pack.text("column"),
        pack.integer("length"),
        pack.has("separator") ? OptionalLong.of(pack.whole("separator")) : OptionalLong.empty(),
        pack.whole("padding"),
        fills.map(Message::whole));
  }

  private static ReadSettings settingsOf(Message options) {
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
        Map.of(),
        options.has("sample_rows") ? options.whole("sample_rows") : null,
        null,
        null,
        false,
        "");
  }

  private static CsvReader csvLayout(Message csv) {
    for (String name : csv.fields().keySet()) {
      if (!CSV_SETTINGS.contains(name)) {
        throw new IllegalArgumentException(
            "csv has no setting " + Names.withGuess(name, CSV_SETTINGS));
      }
    }
    CsvReader reader =
        new CsvOptions(
                csv.ifGiven("separator", csv::text),
                csv.ifGiven("quotes", name -> csv.constant(name, Quoting.class)),
                csv.ifGiven("comment", csv::text),
                csv.ifGiven("row_names", csv::is),
                csv.ifGiven("decimal", csv::text),
                csv.ifGiven("encoding", name -> charset(csv.text(name))),
                csv.ifGiven("title_rows", csv::integer),
                csv.ifGiven("header", csv::is),
                csv.list("names", String.class),
                csv.ifGiven("missing", name -> csv.list(name, String.class)))
            .reader("");
    return csv.is("empty_rows") ? reader.keepEmptyRows() : reader;
  }

  private static Charset charset(String name) {
    return Optional.ofNullable(Charset.forName(name, null))
        .orElseThrow(() -> new IllegalArgumentException("there is no encoding '" + name + "'"));
  }

  private static Filter allOf(Message alternative) {
    return alternative.list("all", Message.class).stream()
        .map(condition -> {
          var values =
              new ArrayList<@Nullable Object>(
                  condition.list("values", Message.class).stream()
                      .map(LoadArguments::literalOf)
                      .toList());
          if (condition.is("null")) {
            values.add(null);
          }
          String operator = condition.text("operator");
          return Filter.where(
              condition.text("column"),
              operator,
              operator.endsWith("in") ? values : requireNonNull(values.getFirst()));
        })
        .reduce(Filter.NONE, Filter::and);
  }

  private static Object literalOf(Message value) {
    String text = value.text("text");
    return switch (value.text("type")) {
      case "bool" -> Boolean.valueOf(text);
      case "number" ->
          text.matches("-?\\d{1,18}") ? (Object) Long.valueOf(text) : new BigDecimal(text);
      case "float" -> Double.valueOf(text);
      case "bytes" -> HexFormat.of().parseHex(text);
      default -> text;
    };
  }
}
