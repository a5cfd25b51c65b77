package dev.millrace.cli.data;

import dev.millrace.Dataset;
import dev.millrace.Pure;
import dev.millrace.cli.output.Meter;
import dev.millrace.cli.output.Terminal;
import dev.millrace.error.DataException;
import dev.millrace.release.FirstRelease;
import dev.millrace.tensor.BoolTensor;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.tfrecord.Examples;
import dev.millrace.tfrecord.SequenceExample;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/// What one pass over the data finds.
public final class Survey {
  /// Keeps memory bounded where every record has names of its own.
  private static final int MOST_FEATURES = 20_000;

  private static final Row OPAQUE = Row.of(Feature.bool(""), BoolTensor.scalar(true));

  private final Map<String, Summary> features = new LinkedHashMap<>();
  private long records;
  private long opaque;

  private Survey() {}

  /// Reads TFRecord or CSV data. `strict` makes a payload that is no Example an error.
  public static Survey of(Data data, boolean strict, Terminal terminal) {
    Function<byte[], Row> parse = strict ? Examples::parse : Survey::lenient;
    Dataset<Row> rows =
        data.format() == Format.CSV
            ? data.csv().read(data.files())
            : data.records().map(Pure.of(parse));
    var survey = new Survey();
    try (var meter = new Meter(terminal, "records surveyed", 0)) {
      FirstRelease.when(
          data.options().isFirstRelease(),
          () -> {
            rows.prefetch()
                .forEach(row -> {
                  survey.add(row, data);
                  meter.add(1);
                });
            return survey;
          });
    }
    if (survey.records == 0 && data.format() == Format.CSV) {
      data.csv()
          .schema(data.files())
          .forEach(feature -> survey.features.put(feature.name(), new Summary(feature.name())));
    }
    return survey;
  }

  /// Returns a record's features, with each feature list's steps joined.
  private static Row lenient(byte[] record) {
    try {
      SequenceExample example = SequenceExample.parse(record);
      Row row = example.context();
      for (String name : example.listNames()) {
        Optional<Tensor> first = example.steps(name).stream().flatMap(Optional::stream).findFirst();
        row =
            row.with(
                name + " (list)",
                first
                    .<Tensor>map(step -> example.ragged(Feature.of(name, step.dtype())).values())
                    .orElse(BytesTensor.of()));
      }
      return row;
    } catch (DataException _) {
      return OPAQUE;
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private void add(Row row, Data data) {
    records++;
    if (row == OPAQUE) {
      opaque++;
      return;
    }
    for (String name : row.names()) {
      Summary summary = features.computeIfAbsent(name, Summary::new);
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

  public Map<String, Summary> features() {
    return features;
  }
}
