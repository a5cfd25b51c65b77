package dev.millrace.cli.training;

import dev.millrace.cli.data.ReadOptions;
import dev.millrace.cli.output.Json;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.FloatTensor;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/// A SavedModel, with what the `metrics.json` beside it says, if there is one.
///
/// @param features those that it was trained on, in order
public record TrainedModel(DataFile folder, List<String> classes, List<String> features) {
  /// Finds the model in a run's folder, or takes `given` for the model's own. `options` then read
  /// data as training did.
  public static TrainedModel in(DataFile given, ReadOptions options) {
    boolean run = holdsModel(given.resolve("saved_model"));
    if (!run && !holdsModel(given)) {
      throw new StorageException(
          given.path(),
          "there is no model here: no saved_model.pb, and no saved_model/ of a finished run",
          null);
    }
    DataFile model =
        run ? given.resolve("saved_model") : DataFile.of(given.path().replaceFirst("/+$", ""));
    DataFile metrics = model.sibling("metrics.json");
    byte[] json =
        model.name().equals("saved_model") && metrics.isFile() ? metrics.read() : new byte[0];
    options.inherit(json);
    return new TrainedModel(model, Json.texts(json, "classes"), Json.texts(json, "features"));
  }

  /// An export to a bucket that was killed half way leaves the whole model in a hidden folder.
  private static boolean holdsModel(DataFile folder) {
    return folder.resolve("saved_model.pb").isFile()
        || folder.resolve(".millrace-new/saved_model.pb").isFile();
  }

  /// Returns the likeliest class. One output stands for the second of two.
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
