package dev.millrace.auto.survey;

import dev.millrace.Dataset;
import dev.millrace.format.DataReader;
import dev.millrace.release.FirstRelease;
import dev.millrace.tensor.Row;
import java.util.LinkedHashMap;
import java.util.Map;

/// What one pass over the data finds.
public final class Survey {
  /// Keeps memory bounded where every record has names of its own.
  private static final int MOST_FEATURES = 20_000;

  private final Map<String, FeatureSummary> features = new LinkedHashMap<>();
  private long records;
  private long opaque;

  private Survey() {}

  /// Reads `rows`, which are those of `data`, and calls `onRecord` after each.
  public static Survey of(DataReader data, Dataset<Row> rows, Runnable onRecord) {
    var survey = new Survey();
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
    if (survey.records == 0) {
      data.schema()
          .forEach(
              feature -> survey.features.put(feature.name(), new FeatureSummary(feature.name())));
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
    for (String name : row.names()) {
      FeatureSummary summary = features.computeIfAbsent(name, FeatureSummary::new);
      row.find(name).ifPresent(summary::add);
    }
    if (features.size() > MOST_FEATURES) {
      throw data.failure(
          "there are over " + MOST_FEATURES + " different features, too many to summarise");
    }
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
