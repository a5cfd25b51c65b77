package dev.millrace.python;

import dev.millrace.operator.InPlaceStep;
import dev.millrace.operator.Step;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.IntTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.tensor.UInt8Tensor;
import java.util.Optional;
import java.util.function.Function;

/// Gives each image as a list of its values, with its shape beside it, so that images of any sizes
/// fit in one batch on their way to a function.
record FlatImages(String column, InPlaceStep decoder) implements Step<Row, Row> {
  private static final Feature<IntTensor> SHAPE = Feature.int32("__shape__", 3);

  /// Returns the step itself if it gives all images one size.
  static Function<Row, Row> of(String column, Function<Row, Row> step) {
    var decoder = (InPlaceStep) step;
    return decoder.output(Row.empty().with(column, BytesTensor.scalar(""))) != null
        ? step
        : new FlatImages(column, decoder);
  }

  @Override
  public String id() {
    return decoder.id();
  }

  @Override
  public boolean isRandom() {
    return decoder.isRandom();
  }

  @Override
  public Optional<String> speedAdvice() {
    return decoder.speedAdvice();
  }

  @Override
  public Row apply(Row row) {
    return apply(row, 0);
  }

  @Override
  public Row apply(Row row, long key) {
    Row decoded = decoder.apply(row, key);
    Tensor image = decoded.get(column);
    Row flat =
        switch (image) {
          case FloatTensor floats ->
              decoded.with(Feature.floats(column).variableLength(), floats.reshape(image.size()));
          case IntTensor ints ->
              decoded.with(Feature.int32(column).variableLength(), ints.reshape(image.size()));
          default ->
              decoded.with(
                  Feature.uint8(column).variableLength(),
                  ((UInt8Tensor) image).reshape(image.size()));
        };
    return flat.with(SHAPE, IntTensor.wrap(image.shape().toArray(), 3));
  }
}
