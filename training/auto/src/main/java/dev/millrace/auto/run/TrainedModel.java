package dev.millrace.auto.run;

import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.train.metric.ClassScorer;
import dev.millrace.train.state.ModelNotes;
import dev.millrace.train.storage.SavedModelFolder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/// A SavedModel, with what it says of itself.
public record TrainedModel(DataFile folder, ModelNotes notes) {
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
    return new TrainedModel(model, ModelNotes.of(model));
  }

  /// Returns what each of a batch's outputs means, with a key for each class if `flat`.
  public List<Map<String, Object>> describe(FloatTensor outputs, boolean flat) {
    int rows = outputs.shape().dim(0);
    Optional<ClassScorer> classifier =
        notes
            .classScorer(outputs, true)
            .filter(found ->
                found.classes() == notes.classes().size()
                    && outputs.size() == rows * (found.binary() ? 1 : found.classes()));
    return IntStream.range(0, rows)
        .mapToObj(outputs::slice)
        .map(output ->
            classifier
                .map(found -> asClass(found, output, flat))
                .orElseGet(
                    () -> Map.of("prediction", output.size() == 1 ? output.reshape() : output)))
        .toList();
  }

  private Map<String, Object> asClass(ClassScorer classifier, FloatTensor output, boolean flat) {
    var shares = new float[classifier.classes()];
    classifier.fillProbabilities(output.toArray(), 0, shares);
    var probabilities = new LinkedHashMap<String, Object>();
    for (int c = 0; c < shares.length; c++) {
      probabilities.put((flat ? "probability " : "") + notes.classes().get(c), shares[c]);
    }
    var line = new LinkedHashMap<String, Object>();
    line.put("prediction", notes.classes().get(ClassScorer.largest(shares, 0, shares.length)));
    line.putAll(flat ? probabilities : Map.of("probabilities", probabilities));
    return line;
  }
}
