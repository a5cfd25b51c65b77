package dev.millrace.cli.training;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Format;
import dev.millrace.cli.output.Json;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.train.Epoch;
import dev.millrace.train.Score;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/// The folder that `train` writes to. `metrics.json` comes last, and marks the run as finished.
///
/// @param identity a hash of the data and of all options but the run's length
public record RunFolder(Path path, String identity) {
  public static RunFolder of(Path path, List<Data> data, List<?> options) {
    var text = new StringBuilder(options.toString());
    for (Data each : data) {
      text.append(each.options());
      each.files()
          .forEach(file ->
              text.append(
                      file.folderName().isEmpty() || each.format() != Format.IMAGES
                          ? ""
                          : file.folderName())
                  .append(file.name())
                  .append(file.stat().version()));
    }
    return new RunFolder(path, UUID.nameUUIDFromBytes(text.toString().getBytes(UTF_8)).toString());
  }

  public Path model() {
    return path.resolve("saved_model");
  }

  private DataFile metrics() {
    return DataFile.of(path.resolve("metrics.json"));
  }

  /// Returns whether this run has been done here, at least as far as `epochs` or `steps`.
  ///
  /// @throws StorageException if the folder holds another run
  public boolean isFinished(long epochs, long steps) {
    if (!metrics().exists()) {
      return false;
    }
    Map<String, String> done = Json.fields(metrics().read());
    if (!identity.equals(done.get("run"))) {
      throw new StorageException(
          path.toString(),
          "this folder holds a run on other data or with other options; choose another --out, or remove it",
          null);
    }
    return Files.exists(model())
        && (Long.parseLong(done.getOrDefault("epochs", "0")) >= epochs
            || Long.parseLong(done.getOrDefault("steps", "0")) >= steps);
  }

  /// Fails now, not after the training, if the folder cannot be written to.
  public void checkWritable() {
    try {
      metrics().create().close();
    } catch (IOException e) {
      throw StorageException.of(path.toString(), "write", e);
    }
  }

  /// Writes `metrics.json`, and returns it as one line.
  public byte[] finish(List<Epoch> history, Problem problem) {
    Epoch last = history.getLast();
    long examples = history.stream().mapToLong(epoch -> epoch.training().score().examples()).sum();
    var metrics = new LinkedHashMap<String, Object>();
    metrics.put("steps", last.training().step());
    metrics.put("examples", examples);
    metrics.put("epochs", examples / problem.examples());
    metrics.put("loss", last.training().score().loss());
    metrics.put("accuracy", accuracy(last.training().score()));
    metrics.put("validation_loss", last.validation().map(Score::loss));
    metrics.put("validation_accuracy", last.validation().flatMap(RunFolder::accuracy));
    metrics.put("resumed_from_step", 0);
    metrics.put("label", problem.target().name());
    metrics.put(
        "classes", Optional.of(problem.target().classes()).filter(classes -> !classes.isEmpty()));
    metrics.put("run", identity);
    metrics().write(Json.pretty(metrics));
    return Json.line(metrics);
  }

  private static Optional<Double> accuracy(Score score) {
    return score.accuracy().stream().boxed().findFirst();
  }
}
