package dev.millrace.train;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.adapt.Adaptation;
import dev.millrace.train.engine.inputs.FeatureEncoding;
import java.util.List;
import java.util.stream.Stream;

/// How a model reads one feature. The encoding is part of the model, so an exported one takes raw
/// values. See [Sequential#inputs].
public final class ModelInput {
  final FeatureEncoding encoding;

  private ModelInput(FeatureEncoding encoding) {
    this.encoding = encoding;
  }

  /// Reads epoch 0 of `rows` once, and returns an input for each of `features`, as Keras' `adapt`
  /// does. Numbers are [standardized][#standardized(String, FloatTensor, FloatTensor)], with a
  /// [flag][#withMissingFlag] if any is missing, and text is [one-hot][#oneHot] over its 1,000
  /// commonest values.
  public static List<ModelInput> adapt(Dataset<Row> rows, String... features) {
    if (rows.cardinality().isInfinite()) {
      throw new IllegalArgumentException("the dataset to adapt to never ends; call take first");
    }
    List<Adaptation> each = Stream.of(features).map(Adaptation::new).toList();
    // As a stage, so that a failure names its row.
    try (DatasetIterator<Row> pass =
        rows.map(
                row -> {
                  each.forEach(feature -> feature.add(row));
                  return row;
                })
            .iterator(0)) {
      pass.forEachRemaining(_ -> {});
    }
    return each.stream().map(Adaptation::result).map(ModelInput::new).toList();
  }

  /// Reads a numeric feature as it is, as float32.
  public static ModelInput numeric(String feature) {
    return new ModelInput(FeatureEncoding.numeric(feature));
  }

  /// Reads a numeric feature less `mean` and divided by `deviation`, which are scalars or have the
  /// feature's shape. NaN stands for a missing value, and is read as the mean.
  public static ModelInput standardized(String feature, FloatTensor mean, FloatTensor deviation) {
    return scaled(feature, mean, deviation);
  }

  /// Like [#standardized(String, FloatTensor, FloatTensor)], but for a feature that the model takes
  /// as float64, because float32 cannot tell its values apart until they are centred.
  public static ModelInput standardized(String feature, DoubleTensor mean, DoubleTensor deviation) {
    return scaled(feature, mean, deviation.toFloats());
  }

  private static ModelInput scaled(String feature, Tensor mean, FloatTensor deviation) {
    for (float value : deviation.toArray()) {
      if (!(value > 0)) {
        throw new IllegalArgumentException(
            "the deviation of '" + feature + "' must be above 0, but is " + value);
      }
    }
    return new ModelInput(new FeatureEncoding(feature, List.of(), mean, deviation, false));
  }

  /// Reads a text feature as one input for each word of `vocabulary`: 1 where it is that word. Any
  /// other text is all zeros.
  public static ModelInput oneHot(String feature, List<String> vocabulary) {
    if (vocabulary.isEmpty()) {
      throw new IllegalArgumentException("the vocabulary of '" + feature + "' is empty");
    }
    return new ModelInput(new FeatureEncoding(feature, List.copyOf(vocabulary), null, null, false));
  }

  /// Returns this standardized encoding with one more input for each value: 1 where it is missing.
  public ModelInput withMissingFlag() {
    if (!encoding.isStandardized()) {
      throw new IllegalStateException("only a standardized feature can be missing");
    }
    return new ModelInput(
        new FeatureEncoding(
            encoding.feature(), List.of(), encoding.mean(), encoding.deviation(), true));
  }
}
