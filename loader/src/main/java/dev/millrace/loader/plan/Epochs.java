package dev.millrace.loader.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.Dataset;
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
import dev.millrace.loader.mix.Mixing;
import dev.millrace.loader.mix.Timetable;
import dev.millrace.loader.tokens.TokenEpochs;
import dev.millrace.operator.BatchPlan;
import dev.millrace.operator.split.Side;
import dev.millrace.operator.split.SplitNames;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// The batches that a loader's options describe. Its sources are each [planned][Planner], and then
/// mixed, decoded and tokenised, or else they are [planned by their tokens][TokenEpochs].
public final class Epochs {
  private final LoadOptions options;
  private final Mixing mixing;
  private final ColumnChoice choice;
  private final ColumnForms forms;
  private final @Nullable TokenEpochs tokens;
  private final List<Planner.Planned> planned = new ArrayList<>();
  private final Map<SplitRule, long[]> sizes = new ConcurrentHashMap<>();

  /// Plans sources that have been [opened][#open].
  public Epochs(LoadOptions given, List<DataSource> sources) {
    this.options = ColumnChoice.withBudgetColumn(given, sources.getFirst());
    this.mixing = new Mixing(options);
    this.choice = new ColumnChoice(options, sources.getFirst());
    if (sources.stream().map(source -> source.table().classes()).distinct().count() > 1) {
      throw new IllegalArgumentException(
          "the sources have different classes, so their labels would not agree; name them all in classes");
    }
    if (options.countsTokens()
        && (choice.image().isPresent() || (options.pack != null && options.budget != null))) {
      throw new IllegalArgumentException(
          "rows are either packed, or batched by their tokens, or have images that are decoded");
    }
    if (options.balance != null && (!options.shuffles || options.countsTokens())) {
      throw new IllegalArgumentException(
          "balance draws rows in a shuffle, and not for batches that are packed or counted in tokens; for those, give sources weights");
    }
    this.forms = new ColumnForms(options, choice, sources);
    // The split does not follow the seed, so that no row moves to the other side when that changes.
    // The sources' files are named together, as those of a list of the same paths are.
    Side side =
        options.validationSplit == 0
                || !options.part().equals("train")
                || !options.preparedFrom.isEmpty()
            ? null
            : new Side(
                SplitNames.ofFiles(
                    sources.stream().flatMap(source -> source.files().stream()).toList()),
                options.validationSplit,
                0,
                options.readsHeldOut());
    this.tokens = options.countsTokens() ? new TokenEpochs(options, sources, forms, side) : null;
    for (DataSource source : tokens == null ? sources : List.<DataSource>of()) {
      Schema wanted = forms.wantedFrom(source);
      // A mix that gives each row once does not keep the rows' places in the batch.
      boolean inPlace = sources.size() == 1 || !mixing.givesEachRowOnce();
      planned.add(
          new Planner(
                  options.shuffles,
                  side,
                  inPlace ? options.batchSize : 1,
                  mixing.shareOf(planned.size()),
                  options.windowsBytes,
                  options.balance)
              .plan(source, wanted, forms.from(wanted)));
    }
  }

  /// Lists and opens the part of each source that the options name.
  public static List<DataSource> open(LoadOptions options) {
    return options.sources.stream()
        .map(source -> {
          DataSource data =
              DataSource.open(
                  source.paths(),
                  options.readSettings(),
                  options.preparedFrom.isEmpty()
                      ? Selection.of(options.part()).with(options.filter, options.versions)
                      : Selection.ALL);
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
    var skipping =
        options.skippedErrors > 0
            ? new Batching.Skipping(options.skippedErrors, Epochs::logSkipped)
            : null;
    var batching =
        new Batching(options.batchSize, options.dropsLast, Batching.Form.COLUMNS, skipping);
    return Datasets.with(
        tokens != null
            ? Datasets.of(tokens.plan())
            : Datasets.then(rows(rule), rows -> new BatchPlan<>(rows, batching)),
        settings -> settings.withSeed(options.seed).withSplitRule(rule));
  }

  private Dataset<Row> rows(SplitRule rule) {
    Dataset<Row> rows =
        mixing.of(
            planned.stream().map(Planner.Planned::rows).toList(), ranks -> sizes(rule, ranks));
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

  /// Counts each source's rows, and the bad ones among them.
  private long[] sizes(SplitRule rule, Ranks ranks) {
    long[] known = sizes.get(rule);
    if (known == null) {
      known =
          planned.stream().mapToLong(source -> source.counter().applyAsLong(rule, ranks)).toArray();
      sizes.put(rule, known);
    }
    return known;
  }

  /// Returns the number of batches in an epoch.
  public long length(SplitRule rule, Ranks ranks) {
    return options.steps > 0
        ? options.steps
        : tokens != null
            ? tokens.length(rule, ranks)
            : mixing.timetable(sizes(rule, ranks)).steps();
  }

  /// Returns what each source has given before a step.
  public List<Timetable.Progress> progress(long epoch, long step, SplitRule rule, Ranks ranks) {
    if (tokens != null) {
      return tokens.progress(epoch, step, rule, ranks);
    }
    long[] rows = sizes(rule, ranks);
    return mixing.timetable(rows).progress(epoch, step, rows, Mixing.byRows(rows));
  }

  /// Counts the tokens of documents that are packed, and keeps their lengths.
  public long countTokens(Ranks ranks) {
    return requireNonNull(tokens).count(ranks);
  }

  /// Returns the version of each table that is read, by its path.
  public static Map<String, String> versionsOf(List<DataSource> sources) {
    var versions = new TreeMap<String, String>();
    sources.forEach(source -> versions.putAll(source.fileSet().versions()));
    return versions;
  }
}
