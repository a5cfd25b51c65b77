package dev.millrace.auto.run;

import dev.millrace.auto.infer.Architecture;
import dev.millrace.auto.infer.Target;
import dev.millrace.format.UsageException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// What the user has said about how to train. Null stands for the default.
///
/// @param validationSplit the share of the rows to hold out
/// @param patience the epochs without a better score after which training stops
/// @param monitor the metric that decides which epoch is best
/// @param classWeights `balanced`, or a weight for some classes, as `spam=3,ham=1`
public record Tuning(
    Architecture.Sizes sizes,
    @Nullable Double validationSplit,
    @Nullable Integer patience,
    @Nullable String monitor,
    @Nullable String classWeights,
    boolean augments,
    boolean skipsCorrupt) {
  public static final Tuning DEFAULT =
      new Tuning(Architecture.Sizes.DEFAULT, null, null, null, null, false, false);

  /// Identifies what changes the weights, for `run.json`. The text must never change.
  String id() {
    return Arrays.asList(
            sizes.hidden(),
            sizes.learningRate(),
            validationSplit,
            monitor,
            classWeights,
            augments,
            skipsCorrupt)
        .toString();
  }

  Map<Integer, Double> weightsOf(Target target) {
    if (classWeights == null) {
      return Map.of();
    }
    if (!target.isClassifier()) {
      throw new UsageException("--class-weights needs classes, but the label is an amount");
    }
    if (classWeights.equalsIgnoreCase("balanced")) {
      return target.balancedWeights();
    }
    var weights = new HashMap<Integer, Double>();
    for (String pair : classWeights.split(",", -1)) {
      int split = pair.lastIndexOf('=');
      int index = split < 0 ? -1 : target.classes().indexOf(pair.substring(0, split));
      if (index < 0 || !pair.substring(split + 1).matches("\\d*\\.?\\d+")) {
        throw new UsageException(
            "--class-weights takes 'balanced' or CLASS=WEIGHT,..., not '"
                + pair
                + "'; the "
                + target);
      }
      weights.put(index, Double.valueOf(pair.substring(split + 1)));
    }
    return weights;
  }
}
