package dev.millrace.auto.infer;

import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.Pure;
import dev.millrace.auto.survey.FeatureSummary;
import dev.millrace.auto.survey.Survey;
import dev.millrace.error.DataException;
import dev.millrace.error.spelling.Names;
import dev.millrace.format.table.DataSource;
import dev.millrace.format.table.RecordTable;
import dev.millrace.image.Images;
import dev.millrace.image.format.ImageSample;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.train.engine.inputs.Encoding;
import dev.millrace.train.engine.inputs.FeatureEncoding;
import dev.millrace.train.state.TrainingValues;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/// Infers the problem in records that have named features, such as the rows of a table.
record RecordProblem(DataSource data, Choices choices, Encoder encoder, Survey survey) {
  private static final Pattern CODE = Pattern.compile("0\\d+|\\d{19,}");
  private static final Pattern NUMBER = Pattern.compile("[-+]?[\\d.,]*\\d[\\d.,]*([eE][-+]?\\d+)?");
  private static final Pattern MISSING = Pattern.compile("(?i)n/?a|nan|null|none|[-?.]");

  /// The memory that a record takes beside its values.

  InferredProblem infer() {
    if (survey.records() == 0) {
      throw data.failure("there are no records");
    }
    FeatureSummary label =
        feature(
            choices.label() != null ? choices.label() : data.usualLabel(),
            choices.label() != null ? "" : "; name the label with --label");
    Stream.of(choices.excluded(), choices.categorical(), choices.texts())
        .flatMap(List::stream)
        .forEach(name -> feature(name, ""));
    Optional<FeatureSummary> weight = weight(label);
    List<FeatureSummary> others =
        survey.features().values().stream()
            .filter(summary ->
                !summary.name.equals(label.name) && !summary.name.equals(choices.weight()))
            .toList();
    List<FeatureSummary> allowed =
        others.stream().filter(summary -> !choices.excludes(summary.name)).toList();
    Optional<FeatureSummary> encoded = allowed.stream().filter(FeatureSummary::isImage).findFirst();
    Optional<RawPixels> raw =
        encoded.isPresent() ? Optional.empty() : RawPixels.find(data, survey, allowed);
    Optional<FeatureSummary> image =
        encoded.or(() -> raw.map(pixels -> feature(pixels.feature(), "")));
    survey.features().values().stream()
        .filter(summary -> !choices.excludes(summary.name))
        .forEach(this::refuseStrayText);
    Target target = Target.of(data, label, choices, image.isPresent());
    var uses = new ArrayList<FeatureUse>();
    Optional<Shape> shape =
        image.map(summary -> {
          ImageSample sample =
              raw.isPresent()
                  ? raw.get().shapes(data)
                  : ImageSample.of(data.rows(), summary.name, data.settings());
          Shape chosen = ImageInput.shapeFor(sample, choices.imageSize());
          uses.add(
              new FeatureUse(
                  summary.name,
                  raw.isPresent() ? "raw pixels" : "image",
                  sample.toString(),
                  ImageInput.useOf(chosen)));
          return chosen;
        });
    List<InputColumn> columns =
        image.isEmpty()
            ? new ColumnChoice(data, choices, survey, encoder, target).of(others)
            : others.stream()
                .filter(summary -> !image.equals(Optional.of(summary)))
                .map(summary ->
                    InputColumn.unused(
                        summary,
                        allowed.contains(summary) ? "the model reads the image" : "excluded"))
                .toList();
    columns.forEach(column ->
        uses.add(
            new FeatureUse(
                column.summary().name,
                column.summary().type(),
                column.summary().shape(),
                column.use())));
    weight.ifPresent(summary ->
        uses.add(
            new FeatureUse(
                summary.name, summary.type(), summary.shape(), "each example's weight")));
    uses.add(new FeatureUse(label.name, label.type(), label.shape(), target.toString()));
    List<InputColumn> used = columns.stream().filter(InputColumn::isUsed).toList();
    refuseAlikeNames(used);
    refuseSeveralTexts(used);
    List<FeatureSummary> read =
        Stream.of(
                used.stream().map(InputColumn::summary),
                raw.stream()
                    .flatMap(pixels -> pixels.sizes().stream())
                    .filter(name -> !name.equals(label.name))
                    .map(name -> feature(name, "")),
                weight.stream())
            .flatMap(some -> some)
            .distinct()
            .toList();
    List<Encoding> inputs =
        image.isPresent()
            ? List.of(FeatureEncoding.numeric(image.get().name))
            : used.stream().flatMap(column -> column.encodings().stream()).toList();
    TrainingValues values = TrainedOn.valuesOf(data, used, label.name, survey.records());
    return new InferredProblem(
        survey.records(),
        target,
        Stream.concat(image.stream(), used.stream().map(InputColumn::summary))
            .map(summary -> summary.name)
            .toList(),
        inputs,
        shape,
        uses,
        values,
        (other, choice) -> {
          TrainedOn.requireSameTimes(other, values);
          Dataset<Row> chosen = choice.rows(other, columnsIn(other, label, image, read));
          Dataset<Row> rows =
              LabelNames.renumbered(chosen, other, label.name, values.labelNames())
                  .map(encoder(used, target, image, raw));
          return image.isEmpty()
              ? rows
              : rows.map(
                  raw.isPresent()
                      ? ImageInput.fitted(
                          Images.transformer(image.get().name),
                          shape.orElseThrow(),
                          choice.augments())
                      : ImageInput.decoder(
                          other, image.get().name, shape.orElseThrow(), choice.augments()));
        });
  }

  /// Returns the feature that weights the examples, if there is one.
  private Optional<FeatureSummary> weight(FeatureSummary label) {
    if (choices.weight() == null) {
      survey.features().keySet().stream()
          .filter(name ->
              name.matches("(?i)(sample|example|instance)[ _.-]?weights?")
                  && !choices.excluded().contains(name)
                  && !name.equals(label.name))
          .findFirst()
          .ifPresent(name ->
              Notices.warn(
                  "warning: '"
                      + name
                      + "' is read as an input. To weight the examples by it, give --weight "
                      + Shell.quoted(name)
                      + "; to leave it out, --exclude it"));
      return Optional.empty();
    }
    FeatureSummary weight = feature(choices.weight(), "");
    if (weight.equals(label)
        || !weight.isNumeric()
        || weight.dtype().isEmpty()
        || !weight.length().equals(OptionalInt.of(1))) {
      refuseStrayText(weight);
      throw data.failure(
          "the weight '"
              + weight.name
              + "' must be one number in each record, and not the label, but is "
              + weight.type()
              + " "
              + weight.shape());
    }
    return Optional.of(weight);
  }

  private FeatureSummary feature(String name, String advice) {
    FeatureSummary summary = survey.features().get(name);
    if (summary == null) {
      throw data.failure(
          "there is no "
              + data.featureWord()
              + " "
              + Names.withGuess(name, survey.features().keySet())
              + "; there are "
              + survey.features().keySet()
              + advice);
    }
    return summary;
  }

  private void refuseSeveralTexts(List<InputColumn> used) {
    if (encoder instanceof Encoder.Keras(List<Feature<?>> inputs)
        && inputs.size() == 1
        && inputs.getFirst().dtype() == DType.BYTES
        && used.size() > 1) {
      throw data.failure(
          "the model reads one text, but there are "
              + used.stream().map(column -> column.summary().name).toList()
              + "; name one with --text");
    }
  }

  /// Python makes an argument of each input's name, and cannot load a model in which two coincide.
  private void refuseAlikeNames(List<InputColumn> columns) {
    var seen = new HashMap<String, String>();
    for (InputColumn column : columns) {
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

  /// Refuses a column of numbers that has a stray word in it. One such cell makes the whole column
  /// text, and the model would train on one-hot numbers without any error. So the column is read
  /// again as numbers, which fails at that cell.
  private void refuseStrayText(FeatureSummary summary) {
    if (!summary.isText()
        || !(data.table() instanceof RecordTable<?> table && table.infersTypes())
        || choices.states(summary.name)
        || data.settings().statedTypes().containsKey(summary.name)) {
      return;
    }
    long numbers = 0;
    long others = 0;
    for (Map.Entry<Object, Long> word : summary.commonest(Integer.MAX_VALUE)) {
      String text = word.getKey().toString().strip();
      if (CODE.matcher(text).matches()) {
        return; // A code.
      }
      boolean number = NUMBER.matcher(text).matches();
      numbers += number ? word.getValue() : 0;
      others += number || MISSING.matcher(text).matches() ? 0 : word.getValue();
      if (others > 1 && 5 * others >= summary.values()) {
        return; // No rest could make it a column of numbers.
      }
    }
    if ((others == 1 && numbers > 1)
        || 50 * others < numbers
        || (5 * others < numbers && summary.distinct() > 20)) {
      try {
        var _ =
            RowChoice.all(false, 1)
                .rows(data, List.of(data.wanted(Feature.of(summary.name, DType.FLOAT64))))
                .count();
      } catch (DataException e) {
        throw new DataException(
            e.problem()
                + ", though nearly all its cells are numbers. Fix the cell, name it with --missing, or use --type "
                + summary.name
                + "=text",
            e.origin().orElse(null),
            null,
            e);
      }
    }
  }

  private List<Field> columnsIn(
      DataSource other,
      FeatureSummary label,
      Optional<FeatureSummary> image,
      List<FeatureSummary> inputs) {
    var columns = new ModelColumns(other);
    var fields = new ArrayList<Field>();
    image.ifPresent(summary -> fields.add(columns.image(summary.name)));
    for (FeatureSummary input : inputs) {
      fields.add(
          columns.input(
              input.name,
              input.dtype().orElseThrow(),
              input.length().equals(OptionalInt.of(1)),
              input.present() == survey.records()));
    }
    fields.add(
        columns.exact(
            label.name,
            label.dtype().orElseThrow(),
            label.length().equals(OptionalInt.of(1)),
            true));
    return fields;
  }

  private Function<Row, Row> encoder(
      List<InputColumn> columns,
      Target target,
      Optional<FeatureSummary> image,
      Optional<RawPixels> raw) {
    var computed = new LinkedHashMap<String, Function<Row, FloatTensor>>();
    computed.put(target.name(), target.encoder());
    String weight = choices.weight();
    if (weight != null) {
      computed.put(weight, row -> weightOf(row, weight));
    }
    var step =
        new RowEncoder(
            columns.stream().<Feature<?>>map(column -> requireNonNull(column.key())).toList(),
            computed);
    if (image.isPresent()) {
      String name = image.get().name;
      return Pure.of(row ->
          step.apply(row).with(name, raw.isPresent() ? raw.get().pixels(row) : row.get(name)));
    }
    return step;
  }

  private static FloatTensor weightOf(Row row, String name) {
    return row.find(name)
        .filter(value -> value.size() == 1)
        .map(value -> value.toFloats().reshape())
        .filter(value -> value.get() >= 0 && Float.isFinite(value.get()))
        .orElseThrow(() ->
            new DataException("the weight '" + name + "' must be a finite number of 0 or more"));
  }
}
