package dev.millrace.train;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.error.DataException;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Learns one feature's [ModelInput] from its values.
final class Adaptation {
  private static final int LARGEST_VOCABULARY = 1000;

  /// Bounds the memory that counting takes.
  private static final int MOST_WORDS = 1_000_000;

  private final String feature;
  private final Map<String, Long> words = new HashMap<>();
  private @Nullable Tensor first;
  private boolean missing;

  // Welford's running figures, for each place in the feature.
  private long[] counts = {};
  private double[] means = {};
  private double[] squares = {};

  Adaptation(String feature) {
    this.feature = feature;
  }

  void add(Row row) {
    if (row.find(feature).isEmpty() && row.names().contains(feature)) {
      missing = true;
      return;
    }
    Tensor value = row.get(feature);
    if (first == null) {
      first = value;
      counts = new long[value.size()];
      means = new double[value.size()];
      squares = new double[value.size()];
    }
    if (value.dtype() != first.dtype() || !value.shape().equals(first.shape())) {
      throw new DataException(
          "'"
              + feature
              + "' is "
              + value.dtype()
              + value.shape()
              + " here, and "
              + first.dtype()
              + first.shape()
              + " in the first row");
    }
    if (value instanceof BytesTensor text) {
      text.toList().forEach(word -> words.merge(new String(word, UTF_8), 1L, Long::sum));
      if (words.size() > MOST_WORDS) {
        throw new DataException(
            "'" + feature + "' has over a million different values, too many for one-hot");
      }
    } else {
      addNumbers(value.toDoubles().toArray());
    }
  }

  private void addNumbers(double[] values) {
    for (int i = 0; i < values.length; i++) {
      if (Double.isInfinite(values[i])) {
        throw new DataException("'" + feature + "' is infinite");
      }
      if (Double.isNaN(values[i])) {
        missing = true;
      } else {
        double before = values[i] - means[i];
        means[i] += before / ++counts[i];
        squares[i] += before * (values[i] - means[i]);
      }
    }
  }

  ModelInput result() {
    if (first == null) {
      throw new DataException("no row has a value for '" + feature + "'");
    }
    if (first instanceof BytesTensor) {
      return ModelInput.oneHot(
          feature,
          words.entrySet().stream()
              .sorted(
                  Map.Entry.<String, Long>comparingByValue()
                      .reversed()
                      .thenComparing(Map.Entry.comparingByKey()))
              .limit(LARGEST_VOCABULARY)
              .map(Map.Entry::getKey)
              .toList());
    }
    double[] deviations =
        IntStream.range(0, means.length)
            .mapToDouble(i -> Math.sqrt(squares[i] / counts[i]))
            .map(deviation -> (float) deviation > 0 ? deviation : 1)
            .toArray();
    // Timestamps that lie close together are alike in float32.
    boolean blurred =
        first.dtype() != DType.FLOAT32
            && IntStream.range(0, means.length)
                .anyMatch(i -> Math.ulp((float) means[i]) > deviations[i] / 1000);
    DoubleTensor mean = DoubleTensor.wrap(means);
    DoubleTensor deviation = DoubleTensor.wrap(deviations);
    ModelInput input =
        blurred
            ? ModelInput.standardized(feature, mean, deviation)
            : ModelInput.standardized(feature, mean.toFloats(), deviation.toFloats());
    return missing ? input.withMissingFlag() : input;
  }
}
