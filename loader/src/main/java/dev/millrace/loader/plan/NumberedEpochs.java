package dev.millrace.loader.plan;

import dev.millrace.Dataset;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Batching;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.mix.Mixing;
import dev.millrace.loader.mix.Timetable;
import dev.millrace.operator.BatchPlan;
import dev.millrace.operator.Step;
import dev.millrace.operator.split.Side;
import dev.millrace.operator.split.SplitNames;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.IntTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/// The batches of sources that someone else reads by number. A row is only the number of its source
/// and its number there, which are shuffled globally, held out and mixed as an image folder's files
/// are.
public final class NumberedEpochs {
  private static final Feature<IntTensor> SOURCE = Feature.int32("source");
  private static final Feature<LongTensor> INDEX = Feature.int64("index");

  private final LoadOptions options;
  private final Mixing mixing;
  private final List<Dataset<Long>> numbers;
  private final long[] sizes;

  /// Takes each source's number of rows. The options give its weight, and no path.
  public NumberedEpochs(LoadOptions options, List<Long> lengths) {
    this.options = options;
    this.mixing = new Mixing(options);
    Side side =
        options.validationSplit == 0
            ? null
            : new Side(
                SplitNames.ofFiles(List.of()), options.validationSplit, 0, options.readsHeldOut());
    var planner = new Planner(options.shuffles, side, options.batchSize, 1);
    this.numbers = lengths.stream().map(length -> planner.arrange(Dataset.range(length))).toList();
    this.sizes =
        lengths.stream()
            .mapToLong(length -> side == null ? length : countOn(side, length))
            .toArray();
  }

  private static long countOn(Side side, long length) {
    long key = side.keyOf(Source.MEMORY, SplitRule.PATHS_OF_SINGLE_RECORDS);
    return LongStream.range(0, length).filter(number -> side.keeps(key, number)).count();
  }

  public Dataset<Batch<Row>> batches() {
    List<Dataset<Row>> each =
        IntStream.range(0, sizes.length)
            .mapToObj(source -> numbers.get(source).map(rowsOf(source)))
            .toList();
    var batching = new Batching(options.batchSize, options.dropsLast, Batching.Form.COLUMNS, null);
    return Datasets.with(
        Datasets.then(mixing.of(each, _ -> sizes), rows -> new BatchPlan<>(rows, batching)),
        settings -> settings.withSeed(options.seed));
  }

  private static Step<Long, Row> rowsOf(int source) {
    Row first = Row.empty().with(SOURCE, IntTensor.scalar(source));
    return Step.of("number", "", false, number -> first.with(INDEX, LongTensor.scalar(number)));
  }

  /// Returns the number of batches in an epoch.
  public long length() {
    return mixing.timetable(sizes).steps();
  }

  /// Returns what each source has given before a step.
  public List<Timetable.Progress> progress(long epoch, long step) {
    return mixing.timetable(sizes).progress(epoch, step, sizes, Mixing.byRows(sizes));
  }
}
