package dev.millrace.auto.survey;

import dev.millrace.Dataset;
import dev.millrace.columns.Raw;
import dev.millrace.engine.chunk.SizeEstimator;
import dev.millrace.engine.threads.CpuPool;
import dev.millrace.engine.threads.Futures;
import dev.millrace.format.DataReader;
import dev.millrace.release.FirstRelease;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/// What one pass over the data finds.
public final class Survey {
  /// Keeps memory bounded where every record has names of its own.
  private static final int MOST_FEATURES = 20_000;

  /// Rows are summarised in blocks of this size, each feature by one thread. A feature's counts
  /// then stay in that core's cache.
  private static final long BLOCK_BYTES = 2 << 20;

  /// The features of a wide table share so many counters, down to [#FEWEST_COUNTED] each.
  private static final int ALL_COUNTERS = 2_000_000;

  private static final int FEWEST_COUNTED = 300;

  private final Map<String, FeatureSummary> features = new LinkedHashMap<>();

  /// The values of the rows since the last block, by feature.
  private final Map<FeatureSummary, List<Tensor>> waiting = new LinkedHashMap<>();

  private long waitingBytes;
  private long records;
  private long opaque;

  private final Predicate<String> mayBeLabel;

  private Survey(Predicate<String> mayBeLabel) {
    this.mayBeLabel = mayBeLabel;
  }

  /// Reads `rows`, which are those of `data`, and calls `onRecord` after each.
  public static Survey of(DataReader data, Dataset<Row> rows, Runnable onRecord) {
    return of(data, rows, _ -> false, onRecord);
  }

  /// Like [#of(DataReader, Dataset, Runnable)], but a feature that `mayBeLabel` has all its
  /// counters however wide the table is.
  public static Survey of(
      DataReader data, Dataset<Row> rows, Predicate<String> mayBeLabel, Runnable onRecord) {
    var survey = new Survey(mayBeLabel.or(_ -> data.settings().asInRelease010()));
    FirstRelease.when(
        data.settings().asInRelease010(),
        () -> {
          rows.prefetch()
              .forEach(row -> {
                survey.add(row, data);
                onRecord.run();
              });
          return survey;
        });
    survey.summariseWaiting();
    if (survey.records == 0) {
      data.schema()
          .forEach(feature ->
              survey.features.put(
                  feature.name(), new FeatureSummary(feature.name(), FeatureSummary.MOST_COUNTED)));
    }
    return survey;
  }

  @SuppressWarnings("ReferenceEquality")
  private void add(Row row, DataReader data) {
    records++;
    if (row == DataReader.OPAQUE) {
      opaque++;
      return;
    }
    Feature<?>[] keys = Raw.keys(row);
    Tensor[] values = Raw.values(row);
    for (int c = 0; c < keys.length; c++) {
      FeatureSummary summary =
          features.computeIfAbsent(
              keys[c].name(),
              name ->
                  new FeatureSummary(
                      name,
                      mayBeLabel.test(name)
                          ? FeatureSummary.MOST_COUNTED
                          : Math.clamp(
                              ALL_COUNTERS / keys.length,
                              FEWEST_COUNTED,
                              FeatureSummary.MOST_COUNTED)));
      if (values[c] != null) {
        waiting.computeIfAbsent(summary, _ -> new ArrayList<>()).add(values[c]);
        waitingBytes += SizeEstimator.bytes(values[c]);
      }
    }
    if (waitingBytes >= BLOCK_BYTES) {
      summariseWaiting();
    }
    if (features.size() > MOST_FEATURES) {
      throw data.failure(
          "there are over " + MOST_FEATURES + " different features, too many to summarise");
    }
  }

  private void summariseWaiting() {
    waiting.entrySet().stream()
        .map(feature ->
            CompletableFuture.runAsync(
                () -> feature.getValue().forEach(feature.getKey()::add), CpuPool.SHARED))
        .toList()
        .forEach(done -> Futures.await(done, "surveying"));
    waiting.clear();
    waitingBytes = 0;
  }

  public long records() {
    return records;
  }

  /// Returns how many payloads are not Examples.
  public long opaque() {
    return opaque;
  }

  public Map<String, FeatureSummary> features() {
    return features;
  }
}
