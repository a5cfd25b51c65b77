package dev.millrace.cli.training;

import static dev.millrace.Parallelism.AUTOTUNE;

import dev.millrace.Dataset;
import dev.millrace.Pair;
import dev.millrace.Pure;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Format;
import dev.millrace.csv.CsvReader;
import dev.millrace.image.ImageStep;
import dev.millrace.spelling.Names;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.tfrecord.Examples;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Reads data as a trained model's inputs, in the way that `train` reads it.
///
/// @param trainedOn the features that the model was trained on, or none if that is not known
/// @param kept the features to pass on as they are
public record ModelRows(
    Data data, List<Feature<?>> inputs, List<String> trainedOn, List<String> kept) {
  /// One record's inputs, and what is kept of it.
  public record Example(Row inputs, Map<String, Object> kept) {}

  /// Returns the features to read. A model with one input takes them whatever its name.
  private List<Feature<?>> wanted() {
    if (inputs.size() != 1 || trainedOn.isEmpty()) {
      return inputs;
    }
    Feature<?> only = inputs.getFirst();
    return trainedOn.stream()
        .<Feature<?>>map(name ->
            Feature.of(
                name, only.dtype(), trainedOn.size() == 1 ? only.shape().toArray() : new int[0]))
        .toList();
  }

  public Dataset<Example> read() {
    List<Feature<?>> wanted = wanted();
    List<Function<Row, Tensor>> readers = wanted.stream().map(this::reader).toList();
    Function<Row, Row> encode =
        row -> {
          Row encoded = Row.empty();
          for (int i = 0; i < readers.size(); i++) {
            encoded = encoded.with(wanted.get(i).name(), readers.get(i).apply(row));
          }
          return encoded;
        };
    if (data.format() == Format.IMAGES) {
      if (wanted.size() != 1 || wanted.getFirst().shape().rank() != 3 || !kept.isEmpty()) {
        throw data.failure(
            "image files have one image and no features to keep, but the model reads " + wanted);
      }
      return data.images()
          .files()
          .map(
              file ->
                  new Example(
                      encode.apply(
                          Row.empty()
                              .with(wanted.getFirst().name(), BytesTensor.scalar(file.read()))),
                      Map.of("file", file.path())),
              AUTOTUNE);
    }
    return (data.format() == Format.CSV ? columns(wanted) : records(wanted))
        .map(
            Pure.of(pair -> {
              var copies = new LinkedHashMap<String, Object>();
              kept.forEach(name ->
                  copies.put(
                      name,
                      pair.second()
                          .find(name)
                          .map(value -> value.size() == 1 ? value.reshape() : value)));
              return new Example(encode.apply(pair.first()), copies);
            }));
  }

  /// Kept columns are read apart, as text, so that they come out as they were typed.
  private Dataset<Pair<Row, Row>> columns(List<Feature<?>> wanted) {
    CsvReader reader = data.options().csvLayout().select();
    for (Feature<?> feature : wanted) {
      reader =
          reader.type(feature.name(), feature.dtype() == DType.BYTES ? DType.BYTES : DType.FLOAT64);
    }
    Dataset<Row> rows = reader.read(data.files());
    return kept.isEmpty()
        ? rows.map(Pure.of(row -> new Pair<>(row, row)))
        : Dataset.zip(
            rows,
            data.options()
                .csvLayout()
                .allText()
                .select(kept.toArray(String[]::new))
                .read(data.files()));
  }

  private Dataset<Pair<Row, Row>> records(List<Feature<?>> wanted) {
    Dataset<Row> rows = data.records().map(Pure.of(Examples::parse));
    Set<String> seen =
        rows.take(1000).toList().stream()
            .flatMap(row -> row.names().stream())
            .collect(Collectors.toCollection(TreeSet::new));
    Stream.concat(wanted.stream().map(Feature::name), kept.stream())
        .filter(name -> !seen.isEmpty() && !seen.contains(name))
        .findFirst()
        .ifPresent(name -> {
          throw data.failure(
              "there is no feature " + Names.withGuess(name, seen) + "; there are " + seen);
        });
    return rows.map(Pure.of(row -> new Pair<>(row, row)));
  }

  private Function<Row, Tensor> reader(Feature<?> input) {
    if (input.shape().rank() != 3) {
      return Column.reader(input.name(), input.dtype(), input.shape().toArray());
    }
    ImageStep decoder = Problem.decoder(data, input.name(), input.shape());

    ImageStep scaler = new RawPixels(input.name(), List.of()).scaler(input.shape());
    return row -> {
      var raw = new RawPixels(input.name(), RawPixels.sizesAmong(row.names()));
      return (raw.shapeIn(row).isPresent()
              ? scaler.apply(Row.empty().with(input.name(), raw.pixels(row)))
              : decoder.apply(row))
          .get(input.name());
    };
  }
}
