package dev.millrace.loader.plan;

import dev.millrace.Dataset;
import dev.millrace.OnEmpty;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.storage.paths.SplitWords;
import dev.millrace.tensor.Row;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/// Mixes the rows of a loader's sources by their weights.
record Mixing(LoadOptions options, List<Double> weights) {
  /// Scores can be compared only if each pass over held-out data has the same rows.
  boolean givesEachRowOnce() {
    Set<SplitWords.Kind> part = SplitWords.in(options.part());
    return !options.stopsAtFirst
        && (options.readsHeldOut() || !(part.isEmpty() || part.contains(SplitWords.Kind.TRAIN)));
  }

  /// Returns the mix, of which a worker reads only its own rows.
  ///
  /// @param sizes gives each source's number of rows
  Dataset<Row> of(List<Dataset<Row>> each, Function<Ranks, long[]> sizes) {
    return each.size() == 1
        ? each.getFirst()
        : givesEachRowOnce()
            ? sampled(each)
            : Datasets.of(
                new DividedMix(
                    each.stream().map(Datasets::plan).toList(),
                    new MixSchedule(weights),
                    options.stopsAtFirst,
                    options.batchSize,
                    sizes));
  }

  Dataset<Row> sampled(List<Dataset<Row>> each) {
    return Dataset.sampleFrom(
        each, OnEmpty.CONTINUE, weights.stream().mapToDouble(weight -> weight).toArray());
  }

  /// Returns the number of rows in an epoch.
  long rows(long[] sizes) {
    return new MixSchedule(weights).length(sizes, options.stopsAtFirst);
  }

  /// Returns the number of batches that so many rows make.
  long batches(long rows) {
    return options.dropsLast ? rows / options.batchSize : Math.ceilDiv(rows, options.batchSize);
  }
}
