package dev.millrace.select;

import dev.millrace.engine.Numbered;
import dev.millrace.engine.Plan;
import dev.millrace.index.FetchPlan;
import dev.millrace.operator.BatchPlan;
import dev.millrace.operator.Concurrency;
import dev.millrace.operator.Link;
import dev.millrace.operator.MapPlan;
import dev.millrace.operator.PrefetchPlan;
import dev.millrace.operator.RepeatPlan;
import dev.millrace.operator.ShufflePlan;
import dev.millrace.operator.SlicePlan;
import dev.millrace.operator.Step;
import dev.millrace.operator.TakePlan;
import dev.millrace.tensor.Batch;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/// Makes the plan of one worker's rows of each global batch.
///
/// @param make joins the rows with their places in the global batch
/// @param policy one of [#auto], [#file], [#data] and [#off]
public record Sharing<T, S>(
    Plan<Batch<T>> batches,
    int worker,
    int workers,
    BiFunction<Batch<T>, int[], S> make,
    Function<Sharing<T, S>, Plan<S>> policy) {
  public Plan<S> plan() {
    return policy.apply(this);
  }

  /// Reorderings, with no more than references and raw records in them, and the work on each
  /// element.
  record Peeled(Plan<?> core, Layers work) {
    static Peeled of(Plan<?> plan) {
      boolean works = plan instanceof MapPlan || plan instanceof FetchPlan;
      if (!works && !reorders(plan)) {
        return new Peeled(plan, Layers.NONE);
      }
      Peeled below = of(Layers.inputOf(plan));
      return works
          ? new Peeled(below.core, below.work.plus(plan))
          : new Peeled(Layers.withInput(plan, below.core), below.work);
    }

    private static boolean reorders(Plan<?> stage) {
      return isAfterBatch(stage) || stage instanceof ShufflePlan || stage instanceof SlicePlan;
    }

    boolean readsOnlyOwnRows() {
      return core.stages().allMatch(stage -> reorders(stage) || stage instanceof Numbered);
    }
  }

  private static boolean isAfterBatch(Plan<?> stage) {
    return stage instanceof PrefetchPlan
        || stage instanceof RepeatPlan
        || stage instanceof TakePlan;
  }

  /// Returns the first row of a worker's share of `rows`.
  int firstRow(int rows, int ofWorker) {
    return (int) Math.ceilDiv((long) rows * ofWorker, workers);
  }

  S share(Batch<T> rows, int first) {
    return make.apply(rows, IntStream.range(first, first + rows.size()).toArray());
  }

  public Plan<S> auto() {
    Plan<?> top = below(PrefetchPlan.class::isInstance);
    if (top instanceof BatchPlan<?> batch
        && !batch.dropRemainder()
        && !Peeled.of(batch.input()).readsOnlyOwnRows()) {
      var parts = new Parts(batch.input());
      int count = parts.evenCount(batch.size());
      if (count > 0) {
        return shards(batch, parts, count, count, "logical shards");
      }
    }
    if (workers > 1
        && worker == 0
        && !(below(Sharing::isAfterBatch) instanceof BatchPlan<?> batch
            && Peeled.of(batch.input()).readsOnlyOwnRows())) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.WARNING,
              "every worker reads all the data to find its rows. To read only its own, use globalShuffle or indexed(), or 8 or more files of about one size, with no endless repeat, and end with batch and prefetch");
    }
    return data();
  }

  public Plan<S> file() {
    Plan<?> top = below(PrefetchPlan.class::isInstance);
    if (top instanceof BatchPlan<?> batch
        && !batch.dropRemainder()
        && new Parts(batch.input()).hasFiles()) {
      return shards(batch, new Parts(batch.input()), workers, 1, "shards by file");
    }
    Plan<?> obstacle =
        top instanceof BatchPlan<?> batch && !batch.dropRemainder()
            ? new Parts(batch.input()).root()
            : top;
    throw new IllegalStateException(
        "FILE needs a pipeline from files to batch whose stages can run on each worker's files apart, which '"
            + obstacle.describe()
            + "' cannot; use AUTO or DATA");
  }

  public Plan<S> data() {
    if (workers > 1
        && below(Sharing::isAfterBatch) instanceof BatchPlan<?> batch
        && batch.size() >= workers) {
      return new SharePlan<>(
          this, rebuilt(batches, new OwnRowsPlan<>(this, batch, Peeled.of(batch.input()))), "");
    }
    return mapped(batch -> {
      int first = firstRow(batch.size(), worker);
      return share(batch.slice(first, firstRow(batch.size(), worker + 1)), first);
    });
  }

  public Plan<S> off() {
    return mapped(batch -> share(batch, 0));
  }

  private Plan<S> mapped(Function<Batch<T>, S> function) {
    return new SharePlan<>(
        this,
        new MapPlan<>(
            batches,
            List.of(Link.of(Step.of("share", "", false, function), batches)),
            Concurrency.SEQUENTIAL),
        "");
  }

  private Plan<S> shards(BatchPlan<?> batch, Parts parts, int count, int fraction, String kind) {
    List<Plan<T>> shards =
        IntStream.range(0, count)
            .mapToObj(index -> Plan.<T>cast(parts.part(count, index, fraction)))
            .toList();
    return new SharePlan<>(
        this,
        rebuilt(batches, new ShardsPlan<>(this, shards, batch.size(), batch.dense())),
        count + " " + kind);
  }

  private Plan<?> below(Predicate<Plan<?>> passed) {
    Plan<?> stage = batches;
    while (passed.test(stage)) {
      stage = Layers.inputOf(stage);
    }
    return stage;
  }

  /// Returns `stage` with its batch replaced.
  private Plan<S> rebuilt(Plan<?> stage, Plan<S> shares) {
    return stage instanceof BatchPlan
        ? shares
        : Plan.cast(Layers.withInput(stage, rebuilt(Layers.inputOf(stage), shares)));
  }
}
