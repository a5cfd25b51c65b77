package dev.millrace.train.state;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.train.metric.ClassScorer;
import java.io.IOException;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.DoubleStream;

/// What an exported model says of itself, in a JSON file among its assets.
///
/// @param classes the class of each output, or none
/// @param label the feature that it predicts, or empty if that is not known
/// @param features those that it was trained on, in order, or none if they are the names of its
///   inputs
/// @param missingTexts the CSV cells that training read as missing values
/// @param exifRotation whether training turned images upright
/// @param padsWithNaN whether lists of numbers are padded with NaN, and not with 0
public record ModelNotes(
    Outputs outputs,
    List<String> classes,
    String label,
    List<String> features,
    List<String> missingTexts,
    boolean exifRotation,
    boolean padsWithNaN,
    TrainingValues trainingValues) {
  public static final ModelNotes NONE =
      new ModelNotes(
          Outputs.UNKNOWN, List.of(), "", List.of(), List.of(), false, false, TrainingValues.NONE);

  private static final String FILE = "assets/millrace.json";
  private static final int FORMAT = 1;
  private static final ObjectMapper JSON = new ObjectMapper();

  /// What a model's outputs are. The constants' names are stored.
  public enum Outputs {
    UNKNOWN,
    AMOUNTS,
    /// One for each class.
    PROBABILITIES,
    LOGITS,
    /// Each is that of the second of two classes, and has a label of its own.
    BINARY_PROBABILITIES,
    BINARY_LOGITS;

    public static Outputs ofClasses(boolean binary, boolean logits) {
      return binary
          ? (logits ? BINARY_LOGITS : BINARY_PROBABILITIES)
          : logits ? LOGITS : PROBABILITIES;
    }
  }

  public ModelNotes withOutputs(Outputs kind) {
    return new ModelNotes(
        kind, classes, label, features, missingTexts, exifRotation, padsWithNaN, trainingValues);
  }

  public ModelNotes withClasses(List<String> names) {
    return new ModelNotes(
        outputs,
        List.copyOf(names),
        label,
        features,
        missingTexts,
        exifRotation,
        padsWithNaN,
        trainingValues);
  }

  /// Returns the scorer of `some` outputs of this model, or empty if they are amounts. Where the
  /// notes do not say, the outputs decide.
  ///
  /// @param oneLabel whether each example has a single label
  public Optional<ClassScorer> classScorer(FloatTensor some, boolean oneLabel) {
    int width = some.shape().rank() < 2 ? 1 : some.shape().dim(some.shape().rank() - 1);
    boolean binary =
        outputs == Outputs.BINARY_LOGITS || outputs == Outputs.BINARY_PROBABILITIES || width == 1;
    boolean guessed = outputs == Outputs.UNKNOWN || outputs == Outputs.AMOUNTS;
    if (guessed
        && (classes.isEmpty()
            ? outputs == Outputs.AMOUNTS || width == 1 || !oneLabel
            : classes.size() != Math.max(2, width))) {
      return Optional.empty();
    }
    DoubleSummaryStatistics values =
        DoubleStream.of(some.toDoubles().toArray()).summaryStatistics();
    boolean logits =
        guessed
            ? values.getMin() < 0
                || (binary ? values.getMax() > 1 : Math.abs(values.getAverage() * width - 1) > 1e-4)
            : outputs == Outputs.LOGITS || outputs == Outputs.BINARY_LOGITS;
    return Optional.of(new ClassScorer(binary ? 2 : width, binary, logits, true));
  }

  public void write(DataFile model) throws IOException {
    var fields = new LinkedHashMap<String, Object>();
    fields.put("format", FORMAT);
    fields.put("outputs", outputs.name().toLowerCase(Locale.ROOT));
    fields.put("classes", classes);
    fields.put("label", label);
    fields.put("features", features);
    fields.put("missing", missingTexts);
    fields.put("exif_rotation", exifRotation);
    fields.put("pads_with_nan", padsWithNaN);
    trainingValues.addTo(fields);
    model.resolve(FILE).write(JSON.writerWithDefaultPrettyPrinter().writeValueAsBytes(fields));
  }

  /// Reads the notes of the model in a folder. Release 0.1.0 kept them in the `metrics.json` beside
  /// a folder called `saved_model`, and other programs write none.
  public static ModelNotes of(DataFile folder) {
    DataFile model = DataFile.of(folder.path().replaceFirst("/+$", ""));
    DataFile own = model.resolve(FILE);
    DataFile file =
        own.isFile() || !model.name().equals("saved_model") ? own : model.sibling("metrics.json");
    try {
      return file.isFile() ? parse(JSON.readTree(file.read()), file) : NONE;
    } catch (IOException | IllegalArgumentException e) {
      if (!file.equals(own)) {
        return NONE;
      }
      throw new StorageException(file.path(), "the model's notes are damaged", e);
    }
  }

  private static ModelNotes parse(JsonNode json, DataFile file) {
    if (json.path("format").asInt() > FORMAT) {
      throw new StorageException(
          file.path(), "a later release of Millrace wrote this model; use that", null);
    }
    Function<String, List<String>> texts = key -> TrainingValues.texts(json.path(key));
    return new ModelNotes(
        Outputs.valueOf(json.path("outputs").asText("unknown").toUpperCase(Locale.ROOT)),
        texts.apply("classes"),
        json.path("label").asText(""),
        texts.apply("features"),
        texts.apply("missing"),
        json.path("exif_rotation").asBoolean(),
        json.path("pads_with_nan").asBoolean(),
        TrainingValues.in(json));
  }
}
