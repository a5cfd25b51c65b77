package dev.millrace.loader;

import dev.millrace.Dataset;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.format.Filter;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.UsageException;
import dev.millrace.format.table.DataSource;
import dev.millrace.image.ImageStep;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.columns.Weight;
import dev.millrace.loader.plan.Epochs;
import dev.millrace.loader.plan.PinnedPlan;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Row;
import dev.millrace.text.Overlong;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// Reads files of any format as epochs of batches, in the best shuffle that the data allows. It
/// does what Python's `load` does. It is immutable: each setting returns a new loader.
///
/// ```java
/// Dataset<Batch<Row>> batches = Loader.load("gs://bucket/clicks", 8192);
/// for (Share<Row> share : new InputContext(rank, 8).share(batches)) {
///   RecordBatch mine = share.batch().columns().orElseThrow(); // only these rows were read
/// }
/// ```
///
/// Each pass is a new epoch. The global batches are the same on any number of workers, and one
/// worker's checkpoint restores any worker. A batch's [columns][Batch#columns] hold every value,
/// with its nulls. Its tensors are views of those that have none.
public final class Loader {
  private final LoadOptions options;

  private Loader(LoadOptions options) {
    this.options = options;
  }

  /// Returns `Loader.of(path).batches(batchSize)`.
  public static Dataset<Batch<Row>> load(String path, int batchSize) {
    return of(path).batches(batchSize);
  }

  /// Returns a loader of files, folders or globs, which are read as one.
  public static Loader of(String... paths) {
    return new Loader(new LoadOptions())
        .with(
            next -> next.sources = List.of(new LoadOptions.Weighted(List.of(paths), Weight.of(1))));
  }

  /// Returns a loader that mixes sources, in the order of their paths. Their weights hold in every
  /// part of the epoch, which has as many rows as the sources together.
  public static Loader mix(Map<String, Double> weights) {
    if (weights.isEmpty()
        || !weights.values().stream().allMatch(weight -> weight > 0 && Double.isFinite(weight))) {
      throw new IllegalArgumentException("the weights must be numbers above 0, but are " + weights);
    }
    return new Loader(new LoadOptions())
        .with(next ->
            next.sources =
                new TreeMap<>(weights)
                    .entrySet().stream()
                        .map(source ->
                            new LoadOptions.Weighted(
                                List.of(source.getKey()), Weight.of(source.getValue())))
                        .toList());
  }

  Loader with(Consumer<LoadOptions> change) {
    return new Loader(options.with(change));
  }

  private static <V> Map<String, V> plus(Map<String, V> map, String name, V value) {
    var more = new LinkedHashMap<>(map);
    more.put(name, value);
    return more;
  }

  /// Says whether to shuffle, as is the default, or to keep the stored order.
  public Loader shuffle(boolean shuffles) {
    return with(next -> next.shuffles = shuffles);
  }

  /// Sets the seed of the order and of random steps. The default is 0.
  public Loader seed(long seed) {
    return with(next -> next.seed = seed);
  }

  /// Gives only full batches.
  public Loader dropLast() {
    return with(next -> next.dropsLast = true);
  }

  /// Ends a mix when one source does, so that no row comes twice in an epoch.
  public Loader stopAtFirst() {
    return with(next -> next.stopsAtFirst = true);
  }

  /// Makes an epoch of so many full batches, for which the data is repeated as needed. The next
  /// epoch goes on where it has ended. Text that is packed is then not counted first.
  public Loader steps(long batches) {
    UsageException.atLeast(1, batches, "the number of steps");
    return with(next -> next.steps = batches);
  }

  /// Lets the weight of one source of a mix move linearly between those at some steps, which are
  /// counted through all the epochs.
  ///
  /// ```java
  /// Loader.mix(Map.of("web", 1.0, "code", 1.0)).schedule("code", Map.of(0L, 0.2, 5000L, 1.0))
  /// ```
  public Loader schedule(String path, Map<Long, Double> weights) {
    var weight =
        new Weight(
            new TreeMap<>(weights)
                .entrySet().stream()
                    .map(knot -> new Weight.Knot(knot.getKey(), knot.getValue()))
                    .toList());
    requireSources(Set.of(path));
    return with(next ->
        next.sources =
            next.sources.stream()
                .map(source ->
                    source.paths().equals(List.of(path))
                        ? new LoadOptions.Weighted(source.paths(), weight)
                        : source)
                .toList());
  }

  /// Changes the weights of some sources of a mix from a step of an epoch on. Each source goes on
  /// with no row repeated or skipped, and a checkpoint from that step or before still fits. Keep
  /// the call for the rest of the run, and add later ones after it.
  public Loader reweigh(long epoch, long step, Map<String, Double> weights) {
    requireSources(weights.keySet());
    List<Weight> before =
        options.reweightings.isEmpty()
            ? options.sources.stream().map(LoadOptions.Weighted::weight).toList()
            : options.reweightings.getLast().weights();
    var change =
        new LoadOptions.Reweighting(
            epoch,
            step,
            IntStream.range(0, before.size())
                .mapToObj(source ->
                    Optional.ofNullable(weights.get(options.sources.get(source).paths().getFirst()))
                        .map(Weight::of)
                        .orElse(before.get(source)))
                .toList());
    return with(next ->
        next.reweightings = Stream.concat(next.reweightings.stream(), Stream.of(change)).toList());
  }

  private void requireSources(Set<String> paths) {
    List<String> all = options.sources.stream().flatMap(source -> source.paths().stream()).toList();
    if (options.sources.size() == 1 || !all.containsAll(paths)) {
      throw new IllegalArgumentException(
          paths + " must be among the sources of a mix, which are " + all);
    }
  }

  /// Leaves up to `most` bad rows out of each worker's share of an epoch, and logs each. Their
  /// batches are short.
  public Loader skipErrors(long most) {
    UsageException.atLeast(0, most, "the number of errors");
    return with(next -> next.skippedErrors = most);
  }

  /// Reads one part of a folder that has parts, such as `test`. The default is `train`.
  public Loader split(String part) {
    return with(next -> next.split = part);
  }

  /// Holds a share of the training part's rows out, which the split `validation` then reads.
  public Loader validationSplit(double share) {
    if (!(share >= 0 && share < 1)) {
      throw new IllegalArgumentException("the share must be from 0 to below 1, but is " + share);
    }
    return with(next -> next.validationSplit = share);
  }

  /// Numbers the classes of an image folder in this order.
  public Loader classes(List<String> names) {
    return with(next -> next.classes = List.copyOf(names));
  }

  /// Reads only the rows that pass a filter. Partitions, files and row groups that their statistics
  /// rule out are not opened.
  public Loader filter(Filter rows) {
    return with(next -> next.filter = next.filter.and(rows));
  }

  /// Draws each value of a column equally often, in an epoch of the usual length.
  public Loader balance(String column) {
    return with(next -> next.balance = column);
  }

  /// Reads one version of a Delta Lake table, one snapshot of an Iceberg table, or one revision on
  /// the Hub. By default the newest is read, or the one that a checkpoint was taken on.
  public Loader version(String version) {
    return with(next ->
        next.versions =
            next.sources.stream()
                .flatMap(source -> source.paths().stream())
                .distinct()
                .collect(Collectors.toMap(path -> path, _ -> version)));
  }

  /// Like [#version(String)], for one source of a mix.
  public Loader version(String path, String version) {
    requireSources(Set.of(path));
    return with(next -> next.versions = plus(next.versions, path, version));
  }

  /// Reads only these columns. A struct's field is called `parent.child`.
  public Loader columns(String... names) {
    return with(next -> next.columns = List.of(names));
  }

  /// Puts a number, a boolean or a text in place of a column's nulls.
  public Loader withDefault(String column, Object value) {
    return with(next -> next.defaults = plus(next.defaults, column, value));
  }

  /// Reads a column's values as numbers of another kind, or as bytes.
  public Loader type(String column, Kind kind) {
    if (kind.isNested() || kind.isTemporal() || kind == Kind.NULL) {
      throw new IllegalArgumentException("a column cannot be read as " + kind);
    }
    return with(next -> next.types = plus(next.types, column, kind));
  }

  /// Says that these columns hold lists of varying length, whatever the first rows suggest.
  public Loader lists(String... columns) {
    return with(next -> next.lists = Set.copyOf(List.of(columns)));
  }

  /// Says that these columns may have nulls, whatever the first rows suggest.
  public Loader nullable(String... columns) {
    return with(next -> next.nullable = Set.copyOf(List.of(columns)));
  }

  /// Keeps structs whole, and every type as it is stored, as Python's `loader.arrow()` does.
  public Loader exactTypes() {
    return with(next -> next.exact = true);
  }

  /// Says how to read the files, where that is not found by itself.
  public Loader settings(ReadSettings settings) {
    return with(next -> next.settings = settings);
  }

  /// Decodes the one column that holds images, with the step that `step` makes for its name.
  ///
  /// ```java
  /// loader.image(column -> Images.decoder(column).resize(224, 224))
  /// ```
  public Loader image(Function<String, ImageStep> step) {
    return with(next -> next.image = new LoadOptions.Decoding(null, step));
  }

  /// Like [#image(Function)], for the column of this name.
  public Loader image(String column, Function<String, ImageStep> step) {
    return with(next -> next.image = new LoadOptions.Decoding(column, step));
  }

  /// Replaces the text in `column` by the int64 list `output`, with a step such as
  /// `tokenizer.encoder(column, output)`.
  public Loader tokenize(String column, String output, Function<Row, Row> step) {
    return with(next -> next.tokenizer = new LoadOptions.Tokenizing(column, output, step));
  }

  /// Lays the documents in `column`, or the tokenizer's, end to end in rows of `length`, as
  /// [dev.millrace.text.Packing] does. A worker tokenises only its own rows, and each batch has its
  /// [Batch#globalTokens].
  ///
  /// @param fills what other lists of that length have at the separators and in the padding. The
  ///   default is -100 for `labels`, and otherwise 0.
  public Loader pack(
      String column, int length, OptionalLong separator, long padding, Map<String, Long> fills) {
    return with(next ->
        next.pack = new LoadOptions.Pack(column, length, separator, padding, Map.copyOf(fills)));
  }

  /// Makes [#pack] cut no document. Each row then also has `position_ids`, and `labels` that reach
  /// across no boundary.
  public Loader wholeDocuments() {
    return with(next -> next.packsWhole = true);
  }

  /// Says what to do with a document that is longer than a row of [#wholeDocuments], or than one of
  /// [#tokenBatches]. By default it is an error.
  public Loader overlong(Overlong choice) {
    return with(next -> next.overlong = choice);
  }

  /// Like [#batches], but each global batch has rows of like length, and at most so many tokens
  /// once they are padded to the longest.
  ///
  /// @param column the list whose length counts, unless there is a tokenizer
  public Dataset<Batch<Row>> tokenBatches(String column, int tokens) {
    UsageException.atLeast(1, tokens, "the number of tokens");
    return with(next -> next.budget = new LoadOptions.Budget(column, tokens)).batches(1);
  }

  /// Lists the files, finds their columns, and returns the global batches.
  ///
  /// @throws dev.millrace.error.DataException if the files cannot be read as they were asked for
  public Dataset<Batch<Row>> batches(int batchSize) {
    UsageException.atLeast(1, batchSize, "the batch size");
    LoadOptions all = options.with(next -> next.batchSize = batchSize);
    List<DataSource> sources = Epochs.open(all);
    if (Epochs.versionsOf(sources).isEmpty()) {
      return new Epochs(all, sources).batches();
    }
    Plan<Batch<Row>> plan =
        PinnedPlan.of(
            pinned(all, sources),
            stored -> {
              if (!stored.entrySet().stream()
                  .allMatch(table ->
                      !all.versions.containsKey(table.getKey())
                          || table
                              .getValue()
                              .equals(Epochs.versionsOf(sources).get(table.getKey())))) {
                throw new IllegalArgumentException(
                    "the checkpoint was taken on the versions "
                        + stored
                        + ", and not on "
                        + all.versions);
              }
              return pinned(all, Epochs.open(all.with(next -> next.versions = stored)));
            });
    return Datasets.with(Datasets.of(plan), settings -> settings.withSeed(all.seed)).prefetch();
  }

  private static PinnedPlan.Pinned pinned(LoadOptions all, List<DataSource> sources) {
    return new PinnedPlan.Pinned(
        Epochs.versionsOf(sources),
        Datasets.plan(new Epochs(all, sources).batches(SplitRule.PATHS_OF_SINGLE_RECORDS)));
  }
}
