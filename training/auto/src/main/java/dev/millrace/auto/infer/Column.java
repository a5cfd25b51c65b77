package dev.millrace.auto.infer;

import static dev.millrace.tensor.Feature.floats;

import dev.millrace.auto.survey.FeatureSummary;
import dev.millrace.error.DataException;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Shape;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.ModelInput;
import dev.millrace.train.adapt.ValueCounts;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// One tabular feature: how it is read, and how the model encodes it.
///
/// @param encoding null if the model does not read it
/// @param use what is done with it, for people
public record Column(FeatureSummary summary, @Nullable ModelInput encoding, String use) {

  static Column of(FeatureSummary summary, long records) {
    if (summary.present() == 0 || summary.dtype().isEmpty()) {
      return unused(summary, summary.present() == 0 ? "it has no values" : "its type varies");
    }
    if (summary.length().isEmpty()) {
      return unused(summary, "its length varies");
    }
    if (summary.isNumeric()) {
      return summary.least().isEmpty()
          ? unused(summary, "it has no finite values")
          : numeric(summary, summary.present() < records || summary.notFinite() > 0);
    }
    if (!summary.isText()) {
      return unused(summary, "it is binary, or long text");
    }
    // In a large table, a word that occurs only once could only be memorised, so it is left out.
    long least = records < 100 ? 1 : 2;
    List<Map.Entry<Object, Long>> words =
        summary.commonest(ValueCounts.LARGEST_VOCABULARY).stream()
            .filter(word -> word.getValue() >= least)
            .toList();
    if (words.isEmpty()
        || 10 * words.stream().mapToLong(Map.Entry::getValue).sum() < summary.present()) {
      return unused(summary, "nearly all its values differ");
    }
    return new Column(
        summary,
        ModelInput.oneHot(
            summary.name, words.stream().map(word -> word.getKey().toString()).toList()),
        "one-hot over "
            + words.size()
            + " values"
            + (words.size() < summary.distinct() ? ", and none for rarer ones" : ""));
  }

  boolean isUsed() {
    return encoding != null;
  }

  static Column unused(FeatureSummary summary, String reason) {
    return new Column(summary, null, "not used: " + reason);
  }

  private static Column numeric(FeatureSummary summary, boolean missing) {
    DoubleTensor means = DoubleTensor.wrap(summary.means());
    DoubleTensor deviations = DoubleTensor.wrap(summary.scales());
    ModelInput scaled =
        summary.needsFloat64()
            ? ModelInput.standardized(summary.name, means, deviations)
            : ModelInput.standardized(summary.name, means.toFloats(), deviations.toFloats());
    return new Column(
        summary,
        missing ? scaled.withMissingFlag() : scaled,
        "standardised"
            + (summary.needsFloat64() ? " from float64" : "")
            + (missing ? "; where missing, the mean and a flag" : ""));
  }

  /// Returns the function that gives a row's tensor in the shape that the model takes, with NaN or
  /// empty text where it is missing.
  Function<Row, Tensor> reader() {
    int length = summary.length().orElseThrow();
    return reader(
        summary.name,
        summary.isText() ? DType.BYTES : summary.needsFloat64() ? DType.FLOAT64 : DType.FLOAT32,
        length == 1 ? new int[0] : new int[] {length});
  }

  /// Like [#reader()], but for a model's input of that type and shape.
  public static Function<Row, Tensor> reader(String name, DType type, int[] dims) {
    int length = Shape.of(dims).size();
    Tensor absent =
        (type == DType.BYTES
                ? Feature.bytes("", dims).withDefault("")
                : floats("", dims).withDefault(Double.NaN))
            .defaultValue()
            .orElseThrow();
    boolean wide = type != DType.FLOAT32;
    return row -> {
      Tensor value = row.find(name).filter(found -> found.size() > 0).orElse(absent);
      if (value.size() != length) {
        throw new DataException(
            "'"
                + name
                + "' has "
                + value.size()
                + " values here, and "
                + length
                + " in the training data");
      }
      if (value instanceof BytesTensor) {
        return value.reshape(dims);
      }
      FloatTensor numbers = value.toFloats().reshape(dims);
      for (FloatBuffer each = numbers.asBuffer(); each.hasRemaining(); ) {
        if (Float.isInfinite(each.get())) {
          throw new DataException("'" + name + "' is infinite, or too large for float32");
        }
      }
      return wide ? value.toDoubles().reshape(dims) : numbers;
    };
  }
}
