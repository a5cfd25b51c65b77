package dev.millrace.cli;

import dev.millrace.auto.infer.Architecture;
import dev.millrace.auto.run.ModelChoice;
import dev.millrace.auto.run.Tuning;
import dev.millrace.format.UsageException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The options of `train` that say how to train.
final class TuningOptions {
  @Option(
      names = "--validation-split",
      paramLabel = "FRACTION",
      description =
          "The share of the rows to hold out for validation. Default: none, or about 0.1 where the run stops by itself.")
  private @Nullable Double validationSplit;

  @Option(
      names = "--learning-rate",
      paramLabel = "RATE",
      description =
          "Adam's learning rate. Default: 0.001, or 0.002 and falling for a table's default model.")
  private @Nullable Double learningRate;

  @Option(
      names = "--hidden",
      split = ",",
      paramLabel = "UNITS",
      description = "The sizes of the hidden dense layers, such as 256,128. Default: 128.")
  private List<Integer> hidden = new ArrayList<>();

  @Option(
      names = "--early-stopping",
      paramLabel = "PATIENCE",
      description = "Stop after so many epochs with no better score, and keep the best epoch.")
  private @Nullable Integer patience;

  @Option(
      names = "--monitor",
      paramLabel = "METRIC",
      description =
          "What decides the best epoch: loss, accuracy, auc, pr_auc, precision, recall, f1, mae, rmse or r2. Default: loss.")
  private @Nullable String monitor;

  @Option(
      names = "--class-weights",
      paramLabel = "WEIGHTS",
      description = "'balanced', so that each class counts alike in the loss, or CLASS=WEIGHT,...")
  private @Nullable String classWeights;

  @Option(names = "--augment", description = "Crop and mirror the training images at random.")
  private boolean augment;

  void check(ModelChoice model, boolean hasValidation) {
    UsageException.atLeast(1, patience, "--early-stopping");
    hidden.forEach(units -> UsageException.atLeast(1, units, "--hidden"));
    if (validationSplit != null && !(validationSplit >= 0 && validationSplit < 1)) {
      throw new UsageException(
          "--validation-split must be from 0 to below 1, but is " + validationSplit);
    }
    if (validationSplit != null && hasValidation) {
      throw new UsageException("give --validation or --validation-split, and not both");
    }
    if (learningRate != null && !(learningRate > 0 && Double.isFinite(learningRate))) {
      throw new UsageException("--learning-rate must be above 0, but is " + learningRate);
    }
    if (model.isKeras() && (learningRate != null || !hidden.isEmpty())) {
      throw new UsageException(
          "a Keras model has its own layers and optimizer, so --hidden and --learning-rate do not apply");
    }
  }

  /// A metric may be named as `metrics.json` or Keras names it on validation data.
  Tuning tuning(ModelChoice model, boolean skipsCorrupt) {
    String metric =
        monitor == null
            ? null
            : (model.isKeras() ? monitor : monitor.toLowerCase(Locale.ROOT).replace('-', '_'))
                .replaceFirst("^val(idation)?_", "");
    return new Tuning(
        new Architecture.Sizes(hidden, learningRate),
        validationSplit,
        patience,
        metric,
        classWeights,
        augment,
        skipsCorrupt);
  }
}
