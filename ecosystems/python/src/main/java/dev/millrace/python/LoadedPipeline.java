package dev.millrace.python;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.Dataset;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.engine.plan.Settings;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.format.Selection;
import dev.millrace.format.table.DataSource;
import dev.millrace.format.table.RecordTable;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.mix.Timetable;
import dev.millrace.loader.plan.Epochs;
import dev.millrace.storage.paths.PathNames;
import dev.millrace.stored.Fingerprint;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// The pipeline that the options of Python's `load` describe.
final class LoadedPipeline implements Pipeline {
  private final LoadOptions options;
  private final List<DataSource> sources;
  private final Epochs epochs;
  private final Map<SplitRule, Dataset<Batch<Row>>> byRule = new ConcurrentHashMap<>();

  private LoadedPipeline(LoadOptions options, List<DataSource> sources) {
    this.options = options;
    this.sources = sources;
    this.epochs = new Epochs(options, sources);
  }

  static Pipeline of(Message message) {
    LoadOptions options = LoadArguments.optionsOf(message);
    List<DataSource> sources = Epochs.open(options);
    if (message.has("chat_columns")) {
      return new LoadedPipeline(
          ofChats(options, sources.getFirst(), message.list("chat_columns", String.class)),
          sources);
    }
    // Lists that are padded may differ in length, whatever the first rows suggest.
    Stream<String> padded =
        message.list("padded", String.class).stream()
            .filter(name -> mayBeList(sources.getFirst(), name));
    var lists = Stream.concat(options.lists.stream(), padded).collect(Collectors.toSet());
    return new LoadedPipeline(options.with(next -> next.lists = lists), sources);
  }

  /// Chats differ in their fields, so JSON goes to Python as its text, and other formats with their
  /// structs whole.
  private static LoadOptions ofChats(LoadOptions options, DataSource source, List<String> wanted) {
    List<String> found =
        source.table().find(RecordTable.AS_JSON.name()).isPresent()
            ? List.of(RecordTable.AS_JSON.name())
            : wanted.stream().filter(name -> source.table().schema().indexOf(name) >= 0).toList();
    return options.with(next -> {
      next.exact = true;
      next.columns = found.isEmpty() ? List.of(wanted.getFirst()) : found;
    });
  }

  private static boolean mayBeList(DataSource source, String name) {
    return source
        .table()
        .find(name)
        .filter(field -> field.type().kind().isList() || source.hasOwnFeatures())
        .isPresent();
  }

  @Override
  public Pipeline inForm(Message form) {
    if (form.is("rows") && epochs.imageColumn().isPresent()) {
      LoadOptions.Decoding decoding = requireNonNullElse(options.image, LoadOptions.Decoding.USUAL);
      var flat =
          new LoadOptions.Decoding(
              decoding.column(), column -> FlatImages.of(column, decoding.step().apply(column)));
      return new LoadedPipeline(options.with(next -> next.image = flat), sources);
    }
    if (!form.is("exact") && !form.has("image")) {
      return this;
    }
    return new LoadedPipeline(
        options.with(next -> {
          next.exact = form.is("exact");
          next.image =
              form.has("image") ? LoadArguments.decoding(form.object("image")) : next.image;
        }),
        sources);
  }

  @Override
  public boolean hasNoEffects() {
    return true;
  }

  /// With fewer rows than ranks, each rank makes the whole batch and takes a slice.
  @Override
  public boolean endsInBatchesFor(int ranks) {
    return options.batchSize >= ranks || options.countsTokens();
  }

  @Override
  public Optional<String> imageColumn() {
    return epochs.imageColumn();
  }

  @Override
  public boolean hasMembers() {
    return sources.getFirst().format().hasFilesAsColumns();
  }

  @Override
  public Dataset<Batch<Row>> batches(SplitRule rule) {
    return byRule.computeIfAbsent(
        rule, _ -> Datasets.with(epochs.batches(rule), Settings::withOwnerCheckingData));
  }

  @Override
  public long length(SplitRule rule, Ranks ranks) {
    return epochs.length(rule, ranks);
  }

  @Override
  public List<Timetable.Progress> progress(long epoch, long step, SplitRule rule, Ranks ranks) {
    return epochs.progress(epoch, step, rule, ranks);
  }

  @Override
  public boolean opensAtSteps() {
    return options.steps > 0 || options.countsTokens();
  }

  @Override
  public boolean packsInStoredOrder() {
    return options.pack != null && !options.shuffles && sources.size() == 1;
  }

  @Override
  public boolean countsLines() {
    return sources.getFirst().table().countsLines();
  }

  @Override
  public Schema schema() {
    return epochs.forms().schema();
  }

  @Override
  public Map<String, ColumnType> storedTypes() {
    return epochs.forms().logicalTypes();
  }

  @Override
  public List<RecordBatch> sample(List<String> columns) {
    DataSource first = sources.getFirst();
    List<Field> stored =
        columns.stream()
            .flatMap(name -> first.table().find(name).stream())
            .filter(field -> field.type().leaf().kind().isString())
            .toList();
    // The rows of an image folder would need their files to be read.
    return stored.isEmpty() || first.format().hasOneRecordPerFile()
        ? List.of()
        : first.sample(new Schema(stored));
  }

  @Override
  public List<String> classes() {
    return sources.getFirst().table().classes();
  }

  @Override
  public List<String> sourceHashes() {
    return sources.stream()
        .map(source ->
            Fingerprint.ofElements(
                    source.files().stream()
                        .map(file -> PathNames.absolute(file.path()))
                        .sorted()
                        .toList())
                .orElseThrow())
        .toList();
  }

  @Override
  public boolean choosesAmongFiles() {
    return sources.stream().anyMatch(LoadedPipeline::isPart);
  }

  /// Returns whether some of the files under a source's paths belong to other parts of the data
  /// set.
  private static boolean isPart(DataSource source) {
    return DataSource.open(source.paths(), source.settings(), new Selection(null, true))
            .files()
            .size()
        > source.files().size();
  }

  @Override
  public Map<String, String> versions() {
    return Epochs.versionsOf(sources);
  }
}
