package dev.millrace.engine.select;

import dev.millrace.engine.plan.BatchPlaces;
import dev.millrace.engine.plan.Batching;
import dev.millrace.engine.plan.Concurrency;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Portioned;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Traits;
import dev.millrace.operator.MapFunction;
import dev.millrace.operator.MapPlan;
import dev.millrace.operator.Step;
import dev.millrace.tensor.Batch;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/// Makes the plan of one worker's rows of each global batch. There is one method for each
/// `ShardPolicy`.
///
/// @param policy one of [#auto], [#file], [#data] and [#off]
public record AutoShard<T, S>(
    Plan<Batch<T>> batches,
    int worker,
    int workers,
    Maker<T, S> make,
    Function<AutoShard<T, S>, Plan<S>> policy) {
  /// Makes a share of some rows.
  public interface Maker<T, S> {
    /// Takes the rows' places in the global batch, and its size if that is known.
    S apply(Batch<T> rows, Supplier<int[]> places, OptionalInt globalSize);
  }

  public Plan<S> plan() {
    return policy.apply(this);
  }

  int firstRow(int rows, int ofWorker) {
    return BatchPlaces.firstRow(rows, ofWorker, workers);
  }

  S share(Batch<T> rows, int first, int globalSize) {
    return make.apply(
        rows,
        () -> IntStream.range(first, first + rows.size()).toArray(),
        OptionalInt.of(globalSize));
  }

  /// Picks rows by number if the data is indexed. Otherwise it divides the input into logical
  /// shards if it can, and else every worker reads everything.
  public Plan<S> auto() {
    Plan<?> last = lastStageBeforePrefetch();
    if (keepsEveryRow(last) && !readsOnlyOwnRows(last)) {
      int count = partsOf(last).evenCount(last.batching().orElseThrow().size());
      if (count > 0) {
        return shards(last, count, count, "logical shards");
      }
    }
    if (workers > 1 && worker == 0 && readsOthersRows(lastStageThatNeedsAllRows())) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.WARNING,
              "every worker reads all the data to find its rows. To read only its own, use globalShuffle or indexed(), or 8 or more files of about one size, with no endless repeat, and end with batch and prefetch");
    }
    return data();
  }

  public Plan<S> file() {
    Plan<?> last = lastStageBeforePrefetch();
    Plan<?> obstacle = keepsEveryRow(last) ? partsOf(last).obstacleToFiles().orElse(null) : last;
    if (obstacle == null) {
      return shards(last, workers, 1, "shards by file");
    }
    throw new IllegalStateException(
        "FILE needs a pipeline from files to batch whose stages can run on each worker's files apart, which '"
            + obstacle.describe()
            + "' cannot; use AUTO or DATA");
  }

  public Plan<S> data() {
    Plan<?> last = lastStageThatNeedsAllRows();
    if (last.portioned().isPresent()) {
      @SuppressWarnings("unchecked") // The stages after it leave the type of the rows as it is.
      var source = (Portioned<T>) last.portioned().get();
      return new SharePlan<>(
          this, replacingBatch(batches, source.sharesOf(worker, workers, this::share)), "");
    }
    Batching batching = last.batching().orElse(null);
    if (workers > 1 && batching != null && batching.size() >= workers) {
      return new SharePlan<>(
          this,
          replacingBatch(
              batches,
              new OwnRowsPlan<>(this, batching, DeferredWork.of(StageStack.inputOf(last)))),
          "");
    }
    return mapped(batch -> {
      int first = firstRow(batch.size(), worker);
      return share(batch.slice(first, firstRow(batch.size(), worker + 1)), first, batch.size());
    });
  }

  public Plan<S> off() {
    return mapped(batch -> share(batch, 0, batch.size()));
  }

  private Plan<S> mapped(Function<Batch<T>, S> function) {
    return new SharePlan<>(
        this,
        new MapPlan<>(
            batches,
            List.of(MapFunction.of(Step.of("share", "", false, function), batches)),
            Concurrency.SEQUENTIAL),
        "");
  }

  /// `kind` becomes part of the stage's identifier, so it must not change.
  private Plan<S> shards(Plan<?> batchStage, int count, int bufferDivisor, String kind) {
    Batching batching = batchStage.batching().orElseThrow();
    var shards =
        new ShardsPlan<T, S>(
            this,
            partsOf(batchStage).divide(count, bufferDivisor),
            batching.size(),
            batching.form());
    return new SharePlan<>(this, replacingBatch(batches, shards), count + " " + kind);
  }

  /// Returns whether `stage` is a batch that keeps its last, short batch.
  private static boolean keepsEveryRow(Plan<?> stage) {
    return stage
        .batching()
        .filter(batching -> !batching.dropRemainder() && batching.skipping() == null)
        .isPresent();
  }

  private static boolean readsOnlyOwnRows(Plan<?> stage) {
    return stage.batching().isPresent()
        && DeferredWork.of(StageStack.inputOf(stage)).readsOnlyOwnRows();
  }

  private static boolean readsOthersRows(Plan<?> stage) {
    return stage.portioned().isEmpty()
        && (stage.batching().isEmpty()
            || DeferredWork.of(StageStack.inputOf(stage)).readsOthersRows());
  }

  private static InputParts partsOf(Plan<?> batchStage) {
    return InputParts.of(StageStack.inputOf(batchStage));
  }

  private Plan<?> lastStageBeforePrefetch() {
    return lastStageExcept(traits -> traits.output() == Output.UNCHANGED);
  }

  private Plan<?> lastStageThatNeedsAllRows() {
    return lastStageExcept(traits -> traits.sharding().runsOnRows());
  }

  private Plan<?> lastStageExcept(Predicate<Traits> passedOver) {
    Plan<?> stage = batches;
    while (passedOver.test(stage.traits())) {
      stage = StageStack.inputOf(stage);
    }
    return stage;
  }

  /// Returns the plan that ends in `stage`, with `shares` in place of its batch stage.
  private Plan<S> replacingBatch(Plan<?> stage, Plan<S> shares) {
    return stage.batching().isPresent() || stage.portioned().isPresent()
        ? shares
        : Plan.cast(StageStack.withInput(stage, replacingBatch(StageStack.inputOf(stage), shares)));
  }
}
