package dev.millrace.auto.run;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.train.storage.SavedModelFolder;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/// A SavedModel, with what the `metrics.json` beside it says, if there is one.
///
/// @param features those that it was trained on, in order
/// @param missingTexts the CSV cells that training read as missing values
/// @param exifRotation whether training turned images upright
public record TrainedModel(
    DataFile folder,
    List<String> classes,
    List<String> features,
    List<String> missingTexts,
    boolean exifRotation) {
  /// Finds the model in a run's folder, or takes `given` for the model's own folder.
  public static TrainedModel in(DataFile given) {
    boolean run = SavedModelFolder.holdsModel(given.resolve("saved_model"));
    if (!run && !SavedModelFolder.holdsModel(given)) {
      throw new StorageException(
          given.path(),
          "there is no model here: no saved_model.pb, and no saved_model/ of a finished run",
          null);
    }
    DataFile model =
        run ? given.resolve("saved_model") : DataFile.of(given.path().replaceFirst("/+$", ""));
    DataFile metrics = model.sibling("metrics.json");
    JsonNode json =
        model.name().equals("saved_model")
            ? JsonFiles.read(metrics)
            : com.fasterxml.jackson.databind.node.MissingNode.getInstance();
    return new TrainedModel(
        model,
        JsonFiles.texts(json, "classes"),
        JsonFiles.texts(json, "features"),
        JsonFiles.texts(json, "missing"),
        json.path("exif_rotation").asBoolean());
  }

  /// Returns the likeliest class. A single output is the probability of the second of two classes.
  static int likeliest(float[] outputs) {
    return outputs.length == 1
        ? (outputs[0] > 0.5 ? 1 : 0)
        : IntStream.range(0, outputs.length)
            .reduce((best, next) -> outputs[next] > outputs[best] ? next : best)
            .orElseThrow();
  }

  /// Adds what one output means to `line`, with a key for each class if `flat`.
  public void describe(FloatTensor output, boolean flat, Map<String, Object> line) {
    float[] values = output.toArray();
    if (values.length != classes.size()) {
      line.put("prediction", values.length == 1 ? output.reshape() : output);
      return;
    }
    int best = likeliest(values);
    line.put("prediction", classes.get(best));
    // A model of the user's own may give logits.
    boolean logits =
        IntStream.range(0, values.length).anyMatch(c -> values[c] < 0)
            || Math.abs(IntStream.range(0, values.length).mapToDouble(c -> values[c]).sum() - 1)
                > 1e-4;
    double[] shares =
        IntStream.range(0, values.length)
            .mapToDouble(c -> logits ? Math.exp(values[c] - values[best]) : values[c])
            .toArray();
    double sum = logits ? Arrays.stream(shares).sum() : 1;
    var probabilities = new LinkedHashMap<String, Object>();
    for (int c = 0; c < values.length; c++) {
      probabilities.put((flat ? "probability " : "") + classes.get(c), (float) (shares[c] / sum));
    }
    line.putAll(flat ? probabilities : Map.of("probabilities", probabilities));
  }
}
