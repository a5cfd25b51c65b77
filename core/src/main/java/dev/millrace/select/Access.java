package dev.millrace.select;

import dev.millrace.bytes.FilesPlan;
import dev.millrace.engine.Numbered;
import dev.millrace.engine.Plan;
import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.index.FetchPlan;
import dev.millrace.index.ReferencesPlan;
import dev.millrace.operator.MapPlan;
import dev.millrace.operator.Order;
import dev.millrace.operator.PrefetchPlan;
import dev.millrace.operator.ReorderPlan;
import dev.millrace.operator.SlicePlan;
import dev.millrace.operator.TakePlan;
import dev.millrace.operator.WindowShufflePlan;

/// A plan taken apart into a numbered source, and the stages that make one element of each of its.
public final class Access<T> {
  private final Numbered<?> source;
  private final Layers layers;

  private Access(Numbered<?> source, Layers layers) {
    this.source = source;
    this.layers = layers;
  }

  /// Takes `plan` apart, reading its files through indexes.
  ///
  /// @throws IllegalStateException that names the stage in the way of `operator`
  public static <T> Access<T> of(Plan<T> plan, String operator) {
    return apart(plan, operator);
  }

  private static <T> Access<T> apart(Plan<?> plan, String operator) {
    return switch (plan) {
      case Numbered<?> numbered -> new Access<>(numbered, Layers.NONE);
      case FilesPlan<?> files when files.cutters() != null -> indexed(files);
      case TakePlan<?> take ->
          Access.<T>apart(take.input(), operator)
              .with(new Order.Slice(0, 1, take.count(), take.describe()));
      case SlicePlan<?> slice ->
          Access.<T>apart(slice.input(), operator)
              .with(new Order.Slice(slice.first(), slice.step(), Plan.INFINITE, slice.describe()));
      case MapPlan<?, ?> _, FetchPlan<?> _, PrefetchPlan<?> _ -> {
        Access<T> below = apart(Layers.inputOf(plan), operator);
        yield new Access<>(below.source, below.layers.plus(plan));
      }
      default ->
          throw new IllegalStateException(
              operator
                  + " needs to reach any element by its number, which '"
                  + plan.describe()
                  + "' does not allow. Put it straight after TfRecords.read, a CSV reader, an image folder or data in memory, with only map, take, skip or shard between; or use shuffle(bufferSize)");
    };
  }

  private static <T, R> Access<T> indexed(FilesPlan<R> files) {
    var references = new ReferencesPlan<>(files);
    return new Access<>(
        references, Layers.NONE.plus(new FetchPlan<>(references, files.describe())));
  }

  /// Returns whether `plan` can be taken apart without downloading any file.
  public static boolean isCheap(Plan<?> plan) {
    try {
      return of(plan, "")
          .source
          .stages()
          .allMatch(stage -> !(stage instanceof ReferencesPlan<?> files) || files.isCheap());
    } catch (StorageException e) {
      throw e;
    } catch (IllegalStateException | DataException _) {
      return false;
    }
  }

  /// Returns `skip` or `shard`: in constant time if `plan` is numbered already, and no function
  /// would miss a call.
  public static <T> Plan<T> slice(Plan<T> plan, long first, int step, String name) {
    var slice = new SlicePlan<>(plan, first, step, name);
    boolean direct =
        plan.stages()
            .allMatch(stage ->
                stage instanceof Numbered
                    || stage instanceof FetchPlan
                    || stage instanceof TakePlan
                    || (stage instanceof MapPlan<?, ?> map && map.isPure()));
    return direct ? of(slice, name).plan() : slice;
  }

  public Access<T> with(Order order) {
    return new Access<>(new ReorderPlan<>(source, order), layers);
  }

  public Plan<T> plan() {
    return layers.over(source);
  }

  /// Refuses a source that never ends, without building any index.
  public Access<T> finite(String operator) {
    if (source.isEndless()) {
      throw new IllegalStateException(operator + " needs a dataset that ends; call take first");
    }
    return this;
  }

  /// Returns the plan that shuffles blocks, reads them, shuffles `window` records at a time, and
  /// only then maps them.
  public Plan<T> inBlocks(int size, int window, long seed, int stage) {
    Plan<?> read =
        layers
            .only(FetchPlan.class::isInstance)
            .over(new ReorderPlan<>(source, new Order.Blocks(size, seed, stage)));
    return layers
        .only(layer -> !(layer instanceof FetchPlan))
        .over(new WindowShufflePlan<>(read, window, seed, stage + 1));
  }
}
