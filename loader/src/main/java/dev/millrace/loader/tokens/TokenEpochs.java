package dev.millrace.loader.tokens;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.millrace.Dataset;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.format.NumberedTable;
import dev.millrace.format.table.DataSource;
import dev.millrace.loader.columns.ColumnForms;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.mix.Mixing;
import dev.millrace.loader.mix.Timetable;
import dev.millrace.operator.PackPlan;
import dev.millrace.operator.Step;
import dev.millrace.operator.split.Side;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import dev.millrace.text.Packing;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The batches of a loader that packs its rows, or gives each batch a budget of tokens.
public final class TokenEpochs {
  final LoadOptions options;
  final RowForm form;
  private final List<DataSource> sources;
  private final @Nullable Side side;
  private final Mixing mixing;
  private final List<DocumentColumns> columns;
  private final Function<List<List<Slice>>, RecordBatch> assembler;
  private final ReentrantLock cutting = new ReentrantLock();
  private final Map<SplitRule, List<Corpus>> corpora = new EnumMap<>(SplitRule.class);

  /// Takes the rows on `side`, or all if that is null.
  public TokenEpochs(
      LoadOptions options, List<DataSource> sources, ColumnForms forms, @Nullable Side side) {
    long flat =
        sources.stream()
            .filter(source ->
                source.table() instanceof NumberedTable table && table.inRunsOf(1).isPresent())
            .count();
    if (flat > 0 && flat < sources.size()) {
      throw new IllegalArgumentException("flat files of tokens cannot be mixed with documents");
    }
    this.options = options;
    this.form = RowForm.of(options, flat > 0);
    this.sources = sources;
    this.side = side;
    this.mixing = new Mixing(options);
    this.columns =
        IntStream.range(0, sources.size())
            .mapToObj(
                source -> new DocumentColumns(options, form, forms, sources.get(source), source))
            .toList();
    String column = requireNonNull(options.document());
    boolean isText = options.tokenizer != null;
    this.assembler =
        form.isPacked()
            ? new PackedRows(form, forms.schema(), column, isText)::of
            : new ListedRows(form, forms.schema(), column, isText)::of;
  }

  /// Returns the global batches. A worker's share of them reads and tokenises only its own rows.
  public Plan<Batch<Row>> plan() {
    return new TokenPlan<>(this, 0, 1, (rows, _, _) -> rows);
  }

  /// It is frozen, as [Plan#id] is. The columns decide how large a document is, and so the order.
  String id() {
    String tokenizer =
        options.tokenizer != null && options.tokenizer.step() instanceof Step<?, ?> step
            ? step.fingerprint()
            : "";
    return "tokens"
        + List.of(
            form.id(),
            options.batchSize,
            options.shuffles,
            options.dropsLast,
            mixing.id(),
            columns.getFirst().stored.flattened().names(),
            tokenizer,
            side == null ? "" : side.id())
        + sources.stream().map(source -> source.fileSet().choice()).collect(joining());
  }

  List<DataFile> files() {
    return sources.stream().flatMap(source -> source.files().stream()).toList();
  }

  /// Returns the stage with which earlier releases packed all the documents on every rank.
  Optional<Plan<?>> earlierPacking() {
    if (form.mode() != RowForm.Mode.END_TO_END) {
      return Optional.empty();
    }
    List<PackPlan.Companion> others =
        columns.getFirst().schema.names().stream()
            .filter(name -> !name.equals(options.document()))
            .map(name -> new PackPlan.Companion(Feature.int64(name), form.fillOf(name)))
            .toList();
    return Optional.of(
        new PackPlan(
            Datasets.plan(Dataset.<Row>of()),
            Feature.int64(form.tokens()),
            Packing.SEGMENTS,
            Packing.POSITIONS,
            form.limit(),
            form.separator(),
            form.padding(),
            others));
  }

  RecordBatch assemble(List<List<Slice>> rows) {
    return assembler.apply(rows);
  }

  List<Corpus> corpora(SplitRule rule, Ranks ranks) {
    cutting.lock();
    try {
      return corpora.computeIfAbsent(
          rule,
          _ ->
              IntStream.range(0, sources.size())
                  .mapToObj(source ->
                      new Corpus(
                          options,
                          form,
                          columns.get(source),
                          sources.get(source),
                          side,
                          mixing.shareOf(source),
                          rule,
                          ranks))
                  .toList());
    } finally {
      cutting.unlock();
    }
  }

  /// Returns the tokens in a row of each source, by which its weight is divided. Rows that are not
  /// packed are weighed as rows.
  private double[] amounts(List<Corpus> all, Ranks ranks) {
    return all.stream()
        .mapToDouble(corpus -> {
          boolean isFull =
              all.size() == 1 || (!corpus.isCounted && form.mode() == RowForm.Mode.END_TO_END);
          return isFull || form.mode() == RowForm.Mode.SINGLE || corpus.census(ranks).tokens() == 0
              ? 1
              : (double) corpus.census(ranks).tokens() / corpus.census(ranks).rows() / form.limit();
        })
        .toArray();
  }

  /// Returns the epochs, for which it counts the sources unless there are `steps`.
  Timetable timetable(SplitRule rule, Ranks ranks) {
    List<Corpus> all = corpora(rule, ranks);
    return mixing.timetable(
        all.stream()
            .mapToLong(corpus -> corpus.isCounted ? corpus.census(ranks).rows() : 0)
            .toArray(),
        amounts(all, ranks));
  }

  /// Returns the number of batches in an epoch.
  public long length(SplitRule rule, Ranks ranks) {
    return options.steps > 0 ? options.steps : timetable(rule, ranks).steps();
  }

  /// Returns what each source has given before a step. The passes over one that is not counted are
  /// an estimate.
  public List<Timetable.Progress> progress(long epoch, long step, SplitRule rule, Ranks ranks) {
    List<Corpus> all = corpora(rule, ranks);
    return timetable(rule, ranks)
        .progress(
            epoch,
            step,
            all.stream().mapToLong(corpus -> corpus.census(ranks).rows()).toArray(),
            amounts(all, ranks));
  }

  /// Finds out the lengths of all the documents, keeps them, and returns the number of tokens.
  public long count(Ranks ranks) {
    return corpora(SplitRule.PATHS_OF_SINGLE_RECORDS, ranks).stream()
        .mapToLong(corpus -> Census.of(corpus, ranks).tokens())
        .sum();
  }
}
