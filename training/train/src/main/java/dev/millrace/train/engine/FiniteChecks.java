package dev.millrace.train.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.error.Origin;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.tensorflow.VaryingLists;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/// Finds NaN and infinite values, and names the value in a batch that is their likely cause.
public final class FiniteChecks {
  /// A value below this is not blamed, since the learning rate is then the likelier cause.
  private static final double LARGE = 1e6;

  private FiniteChecks() {}

  /// One value of a batch.
  private record Suspect(String feature, int row, double value) {
    double size() {
      return Double.isNaN(value) ? Double.POSITIVE_INFINITY : Math.abs(value);
    }
  }

  /// Returns the failure for a symptom, with its likely cause. Every worker calls it, and gets the
  /// same.
  ///
  /// @param judged whether the model reads a feature, or has it for its label
  /// @param takesNaN whether NaN stands for a missing value in a feature
  public static ArithmeticException explain(
      String symptom,
      Batch<Row> batch,
      Predicate<String> judged,
      Predicate<String> takesNaN,
      Peers peers) {
    Optional<Suspect> own =
        worst(batch, judged, takesNaN).filter(suspect -> suspect.size() > LARGE);
    List<double[]> sizes = peers.allGather(own.map(Suspect::size).orElse(0.0));
    List<byte[]> causes =
        peers.allGather(own.map(suspect -> describe(suspect, batch)).orElse("").getBytes(UTF_8));
    int worker =
        IntStream.range(0, sizes.size())
            .boxed()
            .max(Comparator.comparingDouble(each -> sizes.get(each)[0]))
            .orElseThrow();
    String cause = new String(causes.get(worker), UTF_8);
    return new ArithmeticException(
        symptom
            + ", which was not applied: "
            + (cause.isEmpty()
                ? "the learning rate is too high, or the inputs need scaling"
                : cause));
  }

  /// Fails if a batch holds NaN or an infinity, which a ReLU could turn into a loss that looks
  /// valid.
  public static void requireFinite(
      Batch<Row> batch, Predicate<String> judged, Predicate<String> takesNaN) {
    Optional<Suspect> worst =
        worst(batch, judged, takesNaN).filter(suspect -> Double.isInfinite(suspect.size()));
    if (worst.isPresent()) {
      throw new ArithmeticException(
          "the data to evaluate on is not finite: " + describe(worst.get(), batch));
    }
  }

  /// Fails if any weight, or any variable of the optimizer, is NaN or infinite.
  public static void requireFinite(List<? extends Tensor> variables, String consequence) {
    for (Tensor variable : variables) {
      if (variable.array() instanceof float[] values && !isFinite(values)) {
        throw new ArithmeticException(
            "the model's weights are not finite, so "
                + consequence
                + ": the inputs hold very large values, or the learning rate is too high");
      }
    }
  }

  private static Optional<Suspect> worst(
      Batch<Row> batch, Predicate<String> judged, Predicate<String> takesNaN) {
    Set<String> varying = VaryingLists.in(batch).keySet();
    return batch.names().stream()
        .filter(name -> !varying.contains(name))
        .filter(judged)
        .flatMap(name -> worstOf(batch, name, takesNaN.test(name)).stream())
        .max(Comparator.comparingDouble(Suspect::size));
  }

  private static Optional<Suspect> worstOf(Batch<Row> batch, String name, boolean takesNaN) {

    Tensor tensor = batch.get(name);
    if (tensor.dtype() == DType.BYTES || tensor.size() == 0) {
      return Optional.empty();
    }
    float[] floats = tensor.array() instanceof float[] own ? own : null;
    double[] doubles = floats == null ? tensor.toDoubles().toArray() : new double[0];
    int at = 0;
    double worst = 0;
    for (int i = 0; i < tensor.size() && Double.isFinite(worst); i++) {
      double value = floats != null ? floats[i] : doubles[i];
      if (Math.abs(value) > Math.abs(worst) || (Double.isNaN(value) && !takesNaN)) {
        worst = value;
        at = i;
      }
    }
    return Optional.of(new Suspect(name, at / (tensor.size() / batch.size()), worst));
  }

  private static String describe(Suspect suspect, Batch<Row> batch) {
    double value = suspect.value;
    String place =
        batch
            .origin(suspect.row)
            .map(Origin::toString)
            .orElse("row " + suspect.row + " of the batch");
    return Double.isFinite(value)
        ? "'"
            + suspect.feature
            + "' has the very large value "
            + (Math.abs(value) <= Float.MAX_VALUE
                ? Float.toString((float) value)
                : Double.toString(value))
            + " at "
            + place
            + ". Scale the feature, or read such a value as missing"
        : "this batch has NaN or infinite values in ["
            + suspect.feature
            + "], first at "
            + place
            + ". Only a standardized ModelInput takes NaN, as a missing value";
  }

  private static boolean isFinite(float[] values) {
    for (float value : values) {
      if (!Float.isFinite(value)) {
        return false;
      }
    }
    return true;
  }
}
