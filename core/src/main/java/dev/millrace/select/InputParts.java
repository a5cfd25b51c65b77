package dev.millrace.select;

import dev.millrace.engine.plan.Part;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.traits.Sharding;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// Divides a plan into parts. Together the parts give each element once, and each part reads only
/// its own files or blocks.
record InputParts(Plan<?> plan) {
  /// Fewer parts would leave workers idle.
  private static final int FEWEST = 8;

  /// With more parts, each part's shuffle buffer would be too small.
  private static final int MOST = 32;

  /// How much larger than the average a part may be. Batches are short once a part has ended, and
  /// this keeps them 87% full on average.
  private static final double LARGEST_SHARE = 1.15;

  /// Returns the last stage that cannot run on parts of its input. The plan can be divided only if
  /// that stage has parts of its own.
  Plan<?> root() {
    Plan<?> stage = plan;
    while (stage.traits().sharding().runsOnParts()) {
      stage = StageStack.inputOf(stage);
    }
    return stage;
  }

  /// Returns whether the plan can be divided by file.
  boolean hasFiles() {
    return root().traits().sharding() == Sharding.OWN_PARTS && !root().files().isEmpty();
  }

  /// Returns a number of parts that makes them about equal in size, or 0 if there is none. It
  /// depends only on the data and the batch size, and not on the number of workers.
  int evenCount(int batchSize) {
    Plan<?> root = root();
    // If each part repeated without end, the elements of small parts would come more often. And
    // each part draws its own random numbers, so no random stage may come before the division.
    if (root.traits().sharding() != Sharding.OWN_PARTS
        || plan.stages().anyMatch(Plan::loops)
        || root.stages().skip(1).anyMatch(Plan::isRandom)) {
      return 0;
    }
    for (int count = Math.min(MOST, batchSize); count >= FEWEST; count--) {
      LongSummaryStatistics sizes = parts(count, 1).mapToLong(root::sizeOf).summaryStatistics();
      if (sizes.getMin() > 0 && sizes.getMax() <= LARGEST_SHARE * sizes.getAverage()) {
        return count;
      }
    }
    return 0;
  }

  /// Returns `count` parts, whose shuffle buffers are `bufferDivisor` times smaller than the
  /// plan's.
  <T> List<Plan<T>> divide(int count, int bufferDivisor) {
    return parts(count, bufferDivisor).map(part -> Plan.<T>cast(plan.part(part))).toList();
  }

  private static Stream<Part> parts(int count, int bufferDivisor) {
    return IntStream.range(0, count).mapToObj(index -> new Part(count, index, bufferDivisor));
  }
}
