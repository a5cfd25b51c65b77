package dev.millrace.auto.run;

import dev.millrace.Dataset;
import dev.millrace.Pure;
import dev.millrace.auto.infer.Column;
import dev.millrace.auto.infer.ImageInput;
import dev.millrace.auto.infer.RawPixels;
import dev.millrace.format.DataReader;
import dev.millrace.format.RowToPredict;
import dev.millrace.image.ImageStep;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.util.List;
import java.util.function.Function;

/// Reads data as a trained model's inputs, in the way that `train` reads it.
///
/// @param trainedOn the features that the model was trained on, or none if that is not known
/// @param kept the features to pass on as they are
public record ModelRows(
    DataReader data, List<Feature<?>> inputs, List<String> trainedOn, List<String> kept) {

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

  public Dataset<RowToPredict> read() {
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
    return data.rowsToPredict(wanted, kept)
        .map(Pure.of(row -> new RowToPredict(encode.apply(row.inputs()), row.kept())));
  }

  private Function<Row, Tensor> reader(Feature<?> input) {
    if (input.shape().rank() != 3) {
      return Column.reader(input.name(), input.dtype(), input.shape().toArray());
    }
    ImageStep decoder = ImageInput.decoder(data, input.name(), input.shape());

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
