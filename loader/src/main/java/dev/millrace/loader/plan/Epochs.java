package dev.millrace.loader.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.engine.plan.Batching;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.error.DataException;
import dev.millrace.format.Selection;
import dev.millrace.format.table.DataSource;
import dev.millrace.image.ImageFolder;
import dev.millrace.image.format.ImageTable;
import dev.millrace.loader.columns.ColumnChoice;
import dev.millrace.loader.columns.ColumnForms;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.operator.BatchPlan;
import dev.millrace.operator.split.Side;
import dev.millrace.operator.split.SplitNames;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import dev.millrace.text.Packing;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/// The batches that a loader's options describe: its sources, each [planned][Planner], then mixed,
/// decoded, tokenised and packed.
public final class Epochs {
  /// PyTorch's losses pass over this label.
  private static final long IGNORED_LABEL = -100;

  private final LoadOptions options;
  private final List<DataSource> sources;
  private final Mixing mixing;
  private final ColumnChoice choice;
  private final ColumnForms forms;
  private final List<Planner.Planned> planned = new ArrayList<>();
  private final Map<SplitRule, long[]> sizes = new ConcurrentHashMap<>();

  /// Plans sources that have been [opened][#open].
  public Epochs(LoadOptions options, List<DataSource> sources) {
    this.options = options;
    this.sources = sources;
    this.mixing = new Mixing(options, weights());
    this.choice = new ColumnChoice(options, sources.getFirst());
    if (sources.stream().map(ImageTable::classesOf).distinct().count() > 1) {
      throw new IllegalArgumentException(
          "the sources have different classes, so their labels would not agree; name them all in classes");
    }
    this.forms = new ColumnForms(options, choice, sources);
    // The split does not follow the seed, so that no row moves to the other side when that changes.
    // The
    // sources' files are named together, as those of a list of the same paths are.
    Side side =
        options.validationSplit == 0 || !options.part().equals("train")
            ? null
            : new Side(
                SplitNames.ofFiles(
                    sources.stream().flatMap(source -> source.files().stream()).toList()),
                options.validationSplit,
                0,
                options.readsHeldOut());
    double all = weights().stream().mapToDouble(weight -> weight).sum();
    for (DataSource source : sources) {
      Schema wanted = forms.wantedFrom(source);
      // Packing, and a mix that gives each row once, do not keep the rows' places in the batch.
      boolean inPlace = options.pack == null && (sources.size() == 1 || !mixing.givesEachRowOnce());
      planned.add(
          new Planner(
                  options.shuffles,
                  side,
                  inPlace ? options.batchSize : 1,
                  weights().get(planned.size()) / all,
                  options.windowsBytes)
              .plan(source, wanted, forms.from(wanted)));
    }
  }

  /// Lists and opens the part of each source that the options name.
  public static List<DataSource> open(LoadOptions options) {
    return options.sources.stream()
        .map(source -> {
          DataSource data =
              DataSource.open(source.paths(), options.readSettings(), Selection.of(options.part()));
          return options.classes.isEmpty()
              ? data
              : ImageTable.of(data)
                  .orElseThrow(() ->
                      new IllegalArgumentException(
                          "classes applies to folders of images, not to " + data.format().name()))
                  .labelledByColumn(ImageFolder.LABEL.name())
                  .withClasses(options.classes)
                  .in(data);
        })
        .toList();
  }

  private List<Double> weights() {
    return sources.size() == 1
        ? List.of(1.0)
        : options.sources.stream().map(LoadOptions.Weighted::weight).toList();
  }

  public ColumnForms forms() {
    return forms;
  }

  /// Returns the name of the column that is decoded.
  public Optional<String> imageColumn() {
    return choice.image();
  }

  private static void logSkipped(DataException failure) {
    System.getLogger("dev.millrace")
        .log(System.Logger.Level.WARNING, "skipped " + failure.getMessage());
  }

  /// Returns the global batches of a new run.
  public Dataset<Batch<Row>> batches() {
    return batches(SplitRule.PATHS_OF_SINGLE_RECORDS).prefetch();
  }

  /// Returns the global batches of a run that holds rows out by `rule`, with no prefetch.
  public Dataset<Batch<Row>> batches(SplitRule rule) {
    // Packed rows have no places until the bad documents are left out.
    var skipping =
        options.skippedErrors > 0 && options.pack == null
            ? new Batching.Skipping(options.skippedErrors, Epochs::logSkipped)
            : null;
    var batching =
        new Batching(options.batchSize, options.dropsLast, Batching.Form.COLUMNS, skipping);
    return configured(
        Datasets.then(rows(rule, Epochs::logSkipped), rows -> new BatchPlan<>(rows, batching)),
        rule);
  }

  private <T> Dataset<T> configured(Dataset<T> dataset, SplitRule rule) {
    return Datasets.with(dataset, settings -> settings.withSeed(options.seed).withSplitRule(rule));
  }

  private Dataset<Row> rows(SplitRule rule, Consumer<DataException> onSkip) {
    List<Dataset<Row>> each = planned.stream().map(Planner.Planned::rows).toList();
    if (options.pack == null) {
      return decoded(mixing.of(each, ranks -> sizes(rule, ranks)));
    }
    UnaryOperator<Dataset<Row>> skipping =
        rows -> options.skippedErrors > 0 ? rows.skipErrors(options.skippedErrors, onSkip) : rows;
    if (each.size() == 1) {
      return skipping.apply(decoded(each.getFirst())).apply(packing(options.pack));
    }
    // Each source is packed by itself, so that the weights are those of tokens.
    List<Dataset<Row>> packed = each.stream().map(this::packed).toList();
    return skipping.apply(
        mixing.givesEachRowOnce()
            ? mixing.sampled(packed)
            : Datasets.of(
                new MixPlan<>(
                    packed.stream().map(Datasets::plan).toList(),
                    new MixSchedule(weights()),
                    options.stopsAtFirst,
                    () -> sizes(rule, Ranks.ALONE))));
  }

  private Dataset<Row> decoded(Dataset<Row> rows) {
    Dataset<Row> images =
        choice
            .image()
            .map(column ->
                rows.map(
                    requireNonNullElse(options.image, LoadOptions.Decoding.USUAL)
                        .step()
                        .apply(column)))
            .orElse(rows);
    return options.tokenizer == null ? images : images.map(options.tokenizer.step());
  }

  private Dataset<Row> packed(Dataset<Row> documents) {
    return decoded(documents).apply(packing(requireNonNull(options.pack)));
  }

  private Packing packing(LoadOptions.Pack pack) {
    String document = options.tokenizer != null ? options.tokenizer.column() : pack.column();
    String name = options.tokenizer != null ? options.tokenizer.output() : pack.column();
    boolean narrow =
        options.tokenizer == null
            && forms
                .schema()
                .find(name)
                .filter(field -> field.type().leaf().kind() == Kind.INT32)
                .isPresent();
    Packing packing =
        Packing.of(
                Feature.of(name, narrow ? DType.INT32 : DType.INT64).variableLength(),
                pack.length())
            .padding(pack.padding());
    for (Field column :
        forms.schema().fields().stream().filter(field -> !field.name().equals(document)).toList()) {
      Feature<?> list =
          column
              .feature()
              .filter(key -> key.isVariableLength() && key.dtype() != DType.BYTES)
              .orElseThrow(() ->
                  new IllegalArgumentException(
                      "the column '"
                          + column.name()
                          + "' is no list of numbers, so pack has no place for it; leave it out of columns"));
      packing =
          packing.with(
              list,
              pack.fills()
                  .getOrDefault(column.name(), column.name().equals("labels") ? IGNORED_LABEL : 0));
    }
    return pack.separator().isPresent() ? packing.separator(pack.separator().getAsLong()) : packing;
  }

  /// Counts each source's rows, and the bad ones among them.
  private long[] sizes(SplitRule rule, Ranks ranks) {
    long[] known = sizes.get(rule);
    if (known == null) {
      known =
          planned.stream()
              .mapToLong(source -> {
                if (options.pack == null) {
                  return source.counter().applyAsLong(rule, ranks);
                }
                var bad = new LongAdder();
                Dataset<Row> rows = packed(source.rows());
                return count(
                        options.skippedErrors > 0
                            ? rows.skipErrors(Long.MAX_VALUE, _ -> bad.increment())
                            : rows,
                        rule,
                        0)
                    + bad.sum();
              })
              .toArray();
      sizes.put(rule, known);
    }
    return known;
  }

  private long count(Dataset<Row> rows, SplitRule rule, long epoch) {
    long count = 0;
    try (DatasetIterator<Row> pass = configured(rows, rule).iterator(epoch)) {
      for (; pass.hasNext(); count++) {
        pass.next();
      }
    }
    return count;
  }

  /// Returns whether epochs may differ in their number of batches.
  public boolean lengthVaries() {
    return options.pack != null && options.skippedErrors > 0 && sources.size() > 1;
  }

  /// Returns the number of batches in an epoch.
  public long length(long epoch, SplitRule rule, Ranks ranks) {
    long rows =
        options.pack != null && options.skippedErrors > 0
            ? count(rows(rule, _ -> {}), rule, epoch)
            : mixing.rows(sizes(rule, ranks));
    return mixing.batches(rows);
  }
}
