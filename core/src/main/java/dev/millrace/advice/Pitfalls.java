package dev.millrace.advice;

import dev.millrace.bytes.Content;
import dev.millrace.bytes.Frames;
import dev.millrace.engine.Plan;
import dev.millrace.error.DataException;
import dev.millrace.operator.BatchPlan;
import dev.millrace.operator.IndexedPlan;
import dev.millrace.operator.InterleavePlan;
import dev.millrace.operator.MapPlan;
import dev.millrace.operator.PrefetchPlan;
import dev.millrace.operator.ShufflePlan;
import dev.millrace.operator.TakePlan;
import dev.millrace.operator.ZipPlan;
import dev.millrace.storage.DataFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/// The known mistakes in a plan, each with its cure.
record Pitfalls(Plan<?> plan, int cores) {
  private static final long GIANT_BYTES = 256_000_000;
  private static final long TINY_BYTES = 1_000_000;
  private static final int MANY_FILES = 100;

  /// A buffer that holds less than this share of the data mixes sorted data poorly.
  private static final double SMALL_SHARE = 0.01;

  private static final int HEAD_BYTES = 1 << 16;

  List<String> all() {
    var advice = new ArrayList<String>();
    if (!(plan instanceof PrefetchPlan)) {
      advice.add(
          "There is no prefetch at the end, so the last stages run only while the consumer waits. Add prefetch().");
    }
    plan.stages().toList().reversed().forEach(stage -> check(stage, advice));
    List<DataFile> files = filesOf(plan);
    if (files.stream()
            .map(file -> file.isRemote() || file.path().contains("://"))
            .distinct()
            .count()
        > 1) {
      advice.add(
          "Local and remote paths are mixed, so the slowest storage sets the pace of all. Keep the data in one place.");
    }
    return advice.stream().distinct().toList();
  }

  private void check(Plan<?> stage, List<String> advice) {
    String name = stage.describe();
    if (stage instanceof ShufflePlan<?> shuffle) {
      long count = estimateCount(shuffle.input());
      if (shuffle.size() < SMALL_SHARE * count) {
        advice.add(
            String.format(
                Locale.ROOT,
                "%s holds under 1%% of about %,d elements, so data that is sorted stays nearly sorted. Use globalShuffle, enlarge it, or store the data shuffled (millrace convert --shuffle).",
                name,
                count));
      }
    }
    if ((stage instanceof TakePlan || name.startsWith("skip("))
        && ShufflePlan.reshuffles(stage)
        && !stage.inputs().getFirst().isEndless()) {
      advice.add(
          name
              + " follows a shuffle, so it picks other elements in each epoch. To hold data out, use split.");
    }
    if (name.equals("cache") || name.startsWith("cache(")) {
      stage
          .stages()
          .filter(before ->
              before.isRandom() && !(before instanceof ShufflePlan<?> once && !once.reshuffle()))
          .forEach(before ->
              advice.add(
                  before.describe()
                      + " comes before the cache, which repeats its first epoch for ever. Move it after the cache."));
    }
    if (stage instanceof ZipPlan<?, ?, ?> zip
        && !zip.independent()
        && zip.inputs().stream().allMatch(side -> side.randomStages() > 0)) {
      advice.add(
          "Both sides of zip draw the same random numbers, so the same random step gives the same result on each. For two different views of each element, use zip(first, second, Draws.INDEPENDENT). For two different orders, give the shuffles different seeds.");
    }
    if (stage instanceof MapPlan<?, ?> map && !map.isParallel()) {
      advice.add(name + " runs on one core. If the function is thread-safe, add AUTOTUNE.");
    }
    if (stage instanceof InterleavePlan
        || !(stage instanceof IndexedPlan || stage.files().isEmpty())) {
      checkShards(filesOf(stage), advice);
    }
  }

  private void checkShards(List<DataFile> files, List<String> advice) {
    long bytes = files.stream().mapToLong(file -> file.stat().size()).sum();
    if (files.size() >= MANY_FILES && bytes / files.size() < TINY_BYTES) {
      advice.add(
          String.format(
              Locale.ROOT,
              "The %,d shards are tiny, %,d bytes on average, and each costs an open. Join them (millrace convert).",
              files.size(),
              bytes / files.size()));
    }
    // It is giant if it would still be read when the cores had finished all the others.
    files.stream()
        .filter(file ->
            file.stat().size() > Math.max(GIANT_BYTES, bytes / (cores + 1)) && isCompressed(file))
        .limit(1)
        .forEach(file ->
            advice.add(
                file
                    + " is a giant compressed shard, which only one core can read. Split it (millrace convert)."));
  }

  private static List<DataFile> filesOf(Plan<?> plan) {
    return plan.stages().flatMap(stage -> stage.files().stream()).toList();
  }

  private static boolean isCompressed(DataFile file) {
    try {
      return Content.isCompressed(file);
    } catch (IOException | DataException _) {
      return false; // Reading it says why.
    }
  }

  /// Returns the number of elements or, behind a reader, the files' size over that of the first
  /// records. It is 0 if it cannot be told, and too low for compressed files.
  private static long estimateCount(Plan<?> input) {
    if (input.cardinality() >= 0) {
      return input.cardinality();
    }
    List<DataFile> files = filesOf(input);
    if (files.isEmpty() || input.stages().anyMatch(BatchPlan.class::isInstance)) {
      return 0;
    }
    byte[] head;
    try {
      head = Content.head(files.getFirst(), HEAD_BYTES);
    } catch (IOException | DataException _) {
      return 0;
    }
    long each =
        Frames.startsWithHeader(head)
            ? Frames.length(head, 0) + Frames.OVERHEAD
            : head.length
                / Math.max(1, IntStream.range(0, head.length).filter(i -> head[i] == '\n').count());
    return files.stream().mapToLong(file -> file.stat().size()).sum() / Math.max(1, each);
  }
}
