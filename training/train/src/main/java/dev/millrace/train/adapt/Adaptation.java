package dev.millrace.train.adapt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.error.DataException;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.engine.inputs.FeatureEncoding;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Learns one feature's encoding from its values, for `ModelInput.adapt`.
public final class Adaptation {
  /// Bounds the memory that counting takes.
  private static final int MOST_WORDS = 1_000_000;

  private final String feature;
  private final ValueCounts words = new ValueCounts();
  private List<Moments> positions = List.of();
  private @Nullable Tensor first;
  private boolean missing;

  public Adaptation(String feature) {
    this.feature = feature;
  }

  public void add(Row row) {
    if (row.find(feature).isEmpty() && row.names().contains(feature)) {
      missing = true;
      return;
    }
    Tensor value = row.get(feature);
    if (first == null) {
      first = value;
      positions = Stream.generate(Moments::new).limit(value.size()).toList();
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
      text.toList().forEach(word -> words.add(new String(word, UTF_8)));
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
        positions.get(i).add(values[i]);
      }
    }
  }

  public FeatureEncoding result() {
    if (first == null) {
      throw new DataException("no row has a value for '" + feature + "'");
    }
    if (first instanceof BytesTensor) {
      List<String> vocabulary =
          words.commonest(ValueCounts.LARGEST_VOCABULARY).stream()
              .map(word -> word.getKey().toString())
              .toList();
      if (vocabulary.isEmpty()) {
        throw new IllegalArgumentException("the vocabulary of '" + feature + "' is empty");
      }
      return new FeatureEncoding(feature, vocabulary, null, null, false);
    }
    DoubleTensor means = DoubleTensor.wrap(positions.stream().mapToDouble(Moments::mean).toArray());
    FloatTensor scales =
        DoubleTensor.wrap(positions.stream().mapToDouble(Moments::scale).toArray()).toFloats();
    boolean wide =
        first.dtype() != DType.FLOAT32 && positions.stream().anyMatch(Moments::needsFloat64);
    return new FeatureEncoding(
        feature, List.of(), wide ? means : means.toFloats(), scales, missing);
  }
}
