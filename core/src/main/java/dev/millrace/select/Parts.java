package dev.millrace.select;

import dev.millrace.bytes.FilesPlan;
import dev.millrace.engine.Numbered;
import dev.millrace.engine.Plan;
import dev.millrace.index.FetchPlan;
import dev.millrace.operator.FilterPlan;
import dev.millrace.operator.IndexedPlan;
import dev.millrace.operator.InterleavePlan;
import dev.millrace.operator.MapPlan;
import dev.millrace.operator.Order;
import dev.millrace.operator.PrefetchPlan;
import dev.millrace.operator.ReorderPlan;
import dev.millrace.operator.RepeatPlan;
import dev.millrace.operator.ShufflePlan;
import dev.millrace.operator.SkipErrorsPlan;
import dev.millrace.operator.SplitPlan;
import dev.millrace.operator.WindowShufflePlan;
import dev.millrace.storage.DataFile;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.IntStream;

/// Divides a plan into parts that together give each of its elements once, and each read only their
/// own files or blocks.
record Parts(Plan<?> plan) {
  /// Fewer parts would leave workers idle, and more would each have too small a shuffle buffer.
  private static final int FEWEST = 8;

  private static final int MOST = 32;

  /// Batches are short once a part has ended. This keeps them 87% full on average.
  private static final double LARGEST_SHARE = 1.15;

  /// Returns the stage at which the plan is divided, or the one that is in the way.
  Plan<?> root() {
    Plan<?> stage = plan;
    while (stage instanceof MapPlan
        || stage instanceof FetchPlan
        || stage instanceof PrefetchPlan
        || stage instanceof RepeatPlan
        || stage instanceof ShufflePlan
        || stage instanceof WindowShufflePlan
        || stage instanceof SplitPlan
        || stage instanceof SkipErrorsPlan
        || stage instanceof FilterPlan
        || stage instanceof InterleavePlan) {
      stage = Layers.inputOf(stage);
    }
    return stage;
  }

  boolean hasFiles() {
    Plan<?> root = root();
    return (root instanceof FilesPlan || root instanceof IndexedPlan) && !root.files().isEmpty();
  }

  /// Returns the number of logical shards, which depends on the data and the batch size alone, or 0
  /// if no number gives parts of about one size.
  int evenCount(int batchSize) {
    // Parts that each repeat without end would favour the small ones for ever. And parts draw their
    // own random numbers, so each would take its blocks from another order.
    if (plan.stages()
            .anyMatch(
                stage -> stage instanceof RepeatPlan<?> repeat && repeat.times() == Plan.INFINITE)
        || root().stages().skip(1).anyMatch(Plan::isRandom)) {
      return 0;
    }
    for (int count = Math.min(MOST, batchSize); count >= FEWEST; count--) {
      var sizes = new long[count];
      if (hasFiles()) {
        List<DataFile> files = root().files();
        for (int i = 0; i < files.size(); i++) {
          sizes[i % count] += files.get(i).stat().size();
        }
      } else if (root() instanceof ReorderPlan<?>(Numbered<?> all, Order.Blocks blocks)) {
        int stripes = count;
        Arrays.setAll(
            sizes, i -> new Order.Stripe(blocks.size(), stripes, i).count(all.cardinality()));
      }
      LongSummaryStatistics spread = Arrays.stream(sizes).summaryStatistics();
      if (spread.getMin() > 0 && spread.getMax() <= LARGEST_SHARE * spread.getAverage()) {
        return count;
      }
    }
    return 0;
  }

  /// Returns part `index` of `count`, whose shuffle buffers are `fraction` times smaller.
  Plan<?> part(int count, int index, int fraction) {
    if (plan.inputs().isEmpty()) {
      List<DataFile> files =
          IntStream.iterate(index, i -> i < plan.files().size(), i -> i + count)
              .mapToObj(plan.files()::get)
              .toList();
      return plan instanceof FilesPlan<?> reader && !files.isEmpty()
          ? reading(reader, files)
          : IndexedPlan.ofFiles(files);
    }
    if (plan instanceof ReorderPlan<?>(Numbered<?> all, Order.Blocks blocks)) {
      return new ReorderPlan<>(
          new ReorderPlan<>(all, new Order.Stripe(blocks.size(), count, index)), blocks);
    }
    Plan<?> input = new Parts(Layers.inputOf(plan)).part(count, index, fraction);
    return switch (plan) {
      case ShufflePlan<?> shuffle ->
          new ShufflePlan<>(
              input,
              Math.ceilDiv(shuffle.size(), fraction),
              shuffle.seed(),
              shuffle.reshuffle(),
              shuffle.stage());
      case WindowShufflePlan<?> windows ->
          new WindowShufflePlan<>(
              input, Math.ceilDiv(windows.size(), fraction), windows.seed(), windows.stage());
      default -> Layers.withInput(plan, input);
    };
  }

  private static <T> Plan<T> reading(FilesPlan<T> reader, List<DataFile> files) {
    return new FilesPlan<>(
        files, reader.opener(), reader.unit(), reader.describe(), reader.cutters(), null);
  }
}
