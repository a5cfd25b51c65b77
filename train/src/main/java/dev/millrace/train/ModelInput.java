package dev.millrace.train;

import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TBool;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TString;

/// How a model reads one feature. The encoding is part of the model, so an exported one takes raw
/// values. See [Sequential#inputs].
public final class ModelInput {
  final String feature;
  private final List<String> vocabulary;
  private final @Nullable Tensor mean;
  private final @Nullable FloatTensor deviation;
  private final boolean flagsMissing;

  private ModelInput(
      String feature,
      List<String> vocabulary,
      @Nullable Tensor mean,
      @Nullable FloatTensor deviation,
      boolean flagsMissing) {
    this.feature = feature;
    this.vocabulary = vocabulary;
    this.mean = mean;
    this.deviation = deviation;
    this.flagsMissing = flagsMissing;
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
    return each.stream().map(Adaptation::result).toList();
  }

  /// Reads a numeric feature as it is, as float32.
  public static ModelInput numeric(String feature) {
    return new ModelInput(feature, List.of(), null, null, false);
  }

  /// Reads a numeric feature less `mean` and divided by `deviation`, which are scalars or have the
  /// feature's shape. NaN stands for a missing value, and is read as the mean.
  public static ModelInput standardized(String feature, FloatTensor mean, FloatTensor deviation) {
    return scaled(feature, mean, deviation);
  }

  /// Is [#standardized(String, FloatTensor, FloatTensor)] for a feature that the model takes as
  /// float64, because float32 cannot tell its values apart until they are centred.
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
    return new ModelInput(feature, List.of(), mean, deviation, false);
  }

  /// Reads a text feature as one input for each word of `vocabulary`: 1 where it is that word. Any
  /// other text is all zeros.
  public static ModelInput oneHot(String feature, List<String> vocabulary) {
    if (vocabulary.isEmpty()) {
      throw new IllegalArgumentException("the vocabulary of '" + feature + "' is empty");
    }
    return new ModelInput(feature, List.copyOf(vocabulary), null, null, false);
  }

  /// Returns this standardized encoding with one more input for each value: 1 where it is missing.
  public ModelInput withMissingFlag() {
    if (mean == null) {
      throw new IllegalStateException("only a standardized feature can be missing");
    }
    return new ModelInput(feature, vocabulary, mean, deviation, true);
  }

  /// Returns all that decides what the model reads, as elements that can be hashed.
  List<Object> identity() {
    return List.of(
        feature,
        vocabulary,
        mean == null ? "" : mean,
        deviation == null ? "" : deviation,
        flagsMissing);
  }

  boolean isStandardized() {
    return mean != null;
  }

  boolean isText() {
    return !vocabulary.isEmpty();
  }

  Flow ofText(Ops tf, Operand<TString> raw, Shape shape) {
    // A comparison, unlike a lookup table, needs no initialising when the model is loaded.
    Operand<TString> words =
        tf.constant(NdArrays.vectorOfObjects(vocabulary.toArray(String[]::new)));
    Operand<TFloat32> hot =
        tf.dtypes.cast(tf.math.equal(tf.reshape(raw, tf.array(-1, 1)), words), TFloat32.class);
    int width = Math.multiplyExact(shape.size(), vocabulary.size());
    return Flow.of(tf.reshape(hot, tf.array(-1, width)), Shape.of(width));
  }

  boolean isWide() {
    return mean instanceof DoubleTensor;
  }

  Flow ofWideNumbers(Ops tf, Operand<TFloat64> raw, Shape shape) {
    DoubleTensor centre = requireNonNull(mean).toDoubles();
    Operand<TFloat64> centred =
        tf.math.sub(
            raw, tf.reshape(tf.constant(centre.toArray()), tf.constant(dims(centre, shape))));
    return new ModelInput(feature, vocabulary, FloatTensor.scalar(0), deviation, flagsMissing)
        .ofNumbers(tf, tf.dtypes.cast(centred, TFloat32.class), shape);
  }

  Flow ofNumbers(Ops tf, Operand<TFloat32> raw, Shape shape) {
    Flow plain = shape.rank() == 0 ? Flow.of(raw, shape).flat(tf) : Flow.of(raw, shape);
    if (mean == null || deviation == null) {
      return plain;
    }
    Operand<TBool> missing = tf.math.isNan(plain.raw());
    Operand<TFloat32> scaled =
        tf.math.div(
            tf.math.sub(plain.raw(), constant(tf, mean.toFloats(), shape)),
            constant(tf, deviation, shape));
    Flow values = Flow.of(tf.select(missing, tf.constant(0f), scaled), plain.shape());
    return flagsMissing
        ? join(tf, List.of(values, Flow.of(tf.dtypes.cast(missing, TFloat32.class), plain.shape())))
        : values;
  }

  private Operand<TFloat32> constant(Ops tf, FloatTensor values, Shape shape) {
    return tf.reshape(tf.constant(values.toArray()), tf.constant(dims(values, shape)));
  }

  private int[] dims(Tensor values, Shape shape) {
    if (values.size() != 1 && values.size() != shape.size()) {
      throw new IllegalArgumentException(
          "'"
              + feature
              + "' has the shape "
              + shape
              + ", but its mean or deviation has "
              + values.shape());
    }
    return values.size() == 1 ? new int[] {1} : shape.toArray();
  }

  /// Returns one flow as it is, and several flattened and side by side.
  static Flow join(Ops tf, List<Flow> flows) {
    if (flows.size() == 1) {
      return flows.getFirst();
    }
    List<Operand<TFloat32>> flat = flows.stream().map(flow -> flow.flat(tf).values(tf)).toList();
    return Flow.of(
        tf.concat(flat, tf.constant(1)),
        Shape.of(flows.stream().mapToInt(flow -> flow.shape().size()).sum()));
  }
}
