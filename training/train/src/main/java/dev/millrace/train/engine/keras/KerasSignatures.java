package dev.millrace.train.engine.keras;

import dev.millrace.error.StorageException;
import dev.millrace.tensor.BytesTensor;
import dev.millrace.train.state.ModelNotes;
import dev.millrace.train.tensorflow.LoadedModel;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/// What the signatures of one export offer. Version 2 adds metrics, weights in evaluation and a
/// last step. `docs/stored.md` lists both.
///
/// @param gradients the name of the signature that gives them, which ends in the version
/// @param length the number of values in the vector that it gives
/// @param metricSums the number of the metrics' variables
record KerasSignatures(
    String gradients, int length, boolean hasAccuracy, int metricSums, ModelNotes.Outputs outputs) {
  static final String GRADIENTS = "millrace_gradients_v";
  static final String EVALUATE = "millrace_evaluate";
  static final String SUMS = "metric_sums";

  static KerasSignatures of(LoadedModel model) {
    Set<String> names = model.saved().metaGraphDef().getSignatureDefMap().keySet();
    String gradients =
        Stream.of(GRADIENTS + 2, GRADIENTS + 1)
            .filter(names::contains)
            .findFirst()
            .orElseThrow(() ->
                new StorageException(
                    model.origin(),
                    "a later release of millrace_keras.py exported this model; use that release",
                    null));
    boolean first = gradients.equals(GRADIENTS + 1);
    return new KerasSignatures(
        gradients,
        lengthOf(model, gradients, "vector"),
        model.signature(EVALUATE).containsOutputs("accuracy"),
        first ? 0 : lengthOf(model, gradients, SUMS),
        first
            ? ModelNotes.Outputs.UNKNOWN
            : ModelNotes.Outputs.valueOf(
                ((BytesTensor) model.call("millrace_facts", Map.of()).firstEntry().getValue())
                    .getString()
                    .toUpperCase(Locale.ROOT)));
  }

  private static int lengthOf(LoadedModel model, String signature, String output) {
    return (int)
        model.signature(signature).getOutputsOrThrow(output).getTensorShape().getDim(0).getSize();
  }

  boolean isFirstVersion() {
    return gradients.equals(GRADIENTS + 1);
  }
}
