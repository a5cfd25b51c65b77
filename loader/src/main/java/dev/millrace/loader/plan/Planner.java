package dev.millrace.loader.plan;

import dev.millrace.Dataset;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.engine.group.WorkerGroup;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Settings;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.format.NumberedTable;
import dev.millrace.format.index.SharedIndexing;
import dev.millrace.format.table.BlockScan;
import dev.millrace.format.table.DataSource;
import dev.millrace.format.table.Reading;
import dev.millrace.format.table.RecordTable;
import dev.millrace.format.table.RowNumbers;
import dev.millrace.image.format.ImageTable;
import dev.millrace.loader.balance.Balance;
import dev.millrace.loader.balance.BalancedFiles;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.lanes.Geometry;
import dev.millrace.loader.lanes.Lanes;
import dev.millrace.operator.ColumnStep;
import dev.millrace.operator.GatherStep;
import dev.millrace.operator.split.Side;
import dev.millrace.operator.split.SplitPlan;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.ToLongBiFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/// Decides the order of an epoch's rows, for Python, `train`, `profile` and Java alike.
///
/// Data that is cheap to read by number is shuffled globally, and all other data in [Lanes]. Rows
/// are held out before any is read or parsed, wherever their origins allow.
///
/// @param side the rows to give, or null for all
/// @param batchSize the size of the global batches that will be made
/// @param share which share of each batch the rows will have, in a mix
/// @param windowsBytes how much the lanes mix at a time
/// @param balance the column each of whose values is drawn equally often, or null
public record Planner(
    boolean shuffles,
    @Nullable Side side,
    int batchSize,
    double share,
    long windowsBytes,
    @Nullable String balance) {
  /// Plans with windows of the usual size.
  public Planner(boolean shuffles, @Nullable Side side, int batchSize, double share) {
    this(shuffles, side, batchSize, share, Geometry.WINDOWS_BYTES, null);
  }

  /// A planned source.
  ///
  /// @param counter counts its rows, and reads no more than that takes
  /// @param preparer does the reading that must come before a pass, where the workers can divide it
  public record Planned(
      Dataset<Row> rows,
      ToLongBiFunction<SplitRule, Ranks> counter,
      BiConsumer<SplitRule, WorkerGroup> preparer) {
    /// Returns the number of rows in a new run.
    public long count(Ranks ranks) {
      return counter.applyAsLong(SplitRule.PATHS_OF_SINGLE_RECORDS, ranks);
    }
  }

  /// Returns whether `data` is shuffled globally. Small reads are slow across a network, but each
  /// image is a request of its own in any order.
  public static boolean isGlobal(DataSource data) {
    return data.format().hasOneRecordPerFile()
        || (data.files().stream().noneMatch(DataFile::isRemote)
            && (data.table() instanceof NumberedTable
                || (data.table() instanceof RecordTable<?> table
                    && table.recordDataset().isIndexable())));
  }

  /// Plans `columns` of `data`.
  ///
  /// @param finish gives batches of them their final form
  public Planned plan(DataSource data, Schema columns, UnaryOperator<RecordBatch> finish) {
    ImageTable images = ImageTable.of(data).orElse(null);
    if (images != null) {
      Dataset<DataFile> files = images.folder().files();
      BalancedFiles drawn =
          balance == null
              ? null
              : BalancedFiles.of(
                  Datasets.then(files, this::onSide).toList(), images, data.column(balance));
      return new Planned(
          (drawn == null ? arrange(files) : Datasets.of(drawn).globalShuffle())
              .map(images.folder().reader())
              .map(
                  ColumnStep.of(
                      "choose columns",
                      "",
                      rows -> finish.apply(ImageTable.select(rows, columns)))),
          (rule, _) -> count(drawn == null ? onSide(Datasets.plan(files)) : drawn, rule),
          (_, _) -> {});
    }
    var lanes =
        new Lanes(
            data,
            columns,
            side,
            batchSize,
            share,
            windowsBytes,
            balance == null ? null : new Balance(data, data.column(balance)));
    if (!shuffles) {
      return new Planned(
          inStoredOrder(Reading.of(data, data.files(), columns, "", finish)),
          lanes::rows,
          (_, _) -> {});
    }
    boolean isGlobal = balance == null && isGlobal(data);
    if (isGlobal && data.table() instanceof NumberedTable table) {
      var numbers =
          new RowNumbers(
              new BlockScan(table, columns, data.stageName(), data.files(), table.blocks(columns)));
      return new Planned(
          arrange(Datasets.of(numbers)).map(numbers.step(finish)),
          (rule, _) -> count(onSide(numbers), rule),
          (_, _) -> {});
    }
    if (isGlobal) {
      return global(Reading.of(data, data.files(), columns, "", finish));
    }
    if (!(data.table() instanceof RecordTable<?>)) {
      var _ = data.table().blocks(columns); // Columns that cannot be read are refused now.
    }
    return new Planned(
        Datasets.of(lanes.plan()).map(new GatherStep("", finish)),
        lanes::rows,
        (rule, group) -> lanes.prepare(rule, Ranks.of(group)));
  }

  /// Returns elements that can be reached by number, such as an image folder's files, in their
  /// order.
  public <T> Dataset<T> arrange(Dataset<T> elements) {
    return Datasets.then(shuffles ? elements.globalShuffle() : elements, this::onSide);
  }

  private <E> Dataset<Row> inStoredOrder(Reading<E> reading) {
    return reading.arranged(records -> Datasets.then(records, this::onSide)).rows();
  }

  /// The split goes between the shuffle of references and the stage that reads what they stand for.
  private <E> Planned global(Reading<E> reading) {
    Plan<E> fetching = Datasets.plan(reading.records().globalShuffle());
    Plan<?> shuffled = fetching.inputs().getFirst();
    Plan<?> references = shuffled.inputs().getFirst();
    return new Planned(
        Datasets.of(fetching.withInputs(List.of(onSide(shuffled)))).map(reading.step()),
        (rule, _) -> count(onSide(references), rule),
        (_, group) -> SharedIndexing.with(group, references::cardinality));
  }

  private <T> Plan<T> onSide(Plan<T> elements) {
    return side == null ? elements : new SplitPlan<>(elements, side);
  }

  private static long count(Plan<?> elements, SplitRule rule) {
    long known = elements.cardinality();
    return known >= 0 ? known : Datasets.of(elements, Settings.DEFAULT.withSplitRule(rule)).count();
  }
}
