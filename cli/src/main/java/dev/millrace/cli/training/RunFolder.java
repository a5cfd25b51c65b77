package dev.millrace.cli.training;

import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.ReadOptions;
import dev.millrace.cli.output.Json;
import dev.millrace.error.StorageException;
import dev.millrace.lock.FolderLock;
import dev.millrace.storage.DataFile;
import dev.millrace.train.Epoch;
import dev.millrace.train.Score;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/// The folder that `train` writes to. `metrics.json` comes last, and marks the run as finished.
///
/// @param identity that of the [Request]
public record RunFolder(DataFile path, String identity) {
  private static final String FORMAT = "1";

  /// The key in `run.json` for the rules by which files, columns and the model were chosen. Release
  /// 0.1.0 wrote none.
  private static final String RULES = "rules";

  private static final int PRESENT_RULES = 2;

  /// Returns whether release 0.1.0 began the run in a folder, and got as far as a checkpoint or the
  /// end.
  public static boolean isOfFirstRelease(DataFile path) {
    DataFile note = path.resolve("run.json");
    DataFile metrics = path.resolve("metrics.json");
    return note.isFile()
        && !Json.fields(note.read()).containsKey(RULES)
        && (metrics.isFile() || hasCheckpoint(path));
  }

  private static boolean hasCheckpoint(DataFile path) {
    return path.resolve("checkpoints").walk().stream()
        .anyMatch(file -> file.name().startsWith("step-"));
  }

  /// Refuses a second run. It is the lock that `fit` takes, so a bucket's lease is waited for only
  /// once.
  public FolderLock lock() {
    return FolderLock.take(path.resolve("checkpoints"), "training");
  }

  public static RunFolder of(DataFile path, Request request) {
    return new RunFolder(path, request.identity());
  }

  public String model() {
    return path.resolve("saved_model").path();
  }

  public String checkpoints() {
    return path.resolve("checkpoints").path();
  }

  public String tensorBoard() {
    return path.resolve("tensorboard").path();
  }

  public DataFile report() {
    return path.resolve("report.html");
  }

  public String log() {
    return path.resolve("workers.log").path();
  }

  private DataFile metrics() {
    return path.resolve("metrics.json");
  }

  /// Returns what was noted at the start of a run that has a checkpoint.
  private Optional<Map<String, String>> begun() {
    DataFile note = path.resolve("run.json");
    return note.isFile() && hasCheckpoint(path) ? Optional.of(own(note)) : Optional.empty();
  }

  private Map<String, String> own(DataFile json) {
    Map<String, String> fields = Json.fields(json.read());
    if (!fields.getOrDefault("format", FORMAT).equals(FORMAT)
        || !fields.getOrDefault(RULES, "" + PRESENT_RULES).equals("" + PRESENT_RULES)) {
      throw new StorageException(
          json.path(),
          "a later release of Millrace began this run; use that, or choose another --out",
          null);
    }
    if (!identity.equals(fields.get("run"))) {
      throw new StorageException(
          path.toString(),
          "this folder holds a run on other data or with other options; choose another --out, or remove it",
          null);
    }
    return fields;
  }

  /// Returns whether this run has been done here, at least as far as `epochs` or `steps`.
  ///
  /// @throws StorageException if the folder holds another run
  public boolean isFinished(long epochs, long steps) {
    var _ = begun();
    if (!metrics().isFile()) {
      return false;
    }
    Map<String, String> done = own(metrics());
    return path.resolve("saved_model/saved_model.pb").isFile()
        && (Long.parseLong(done.getOrDefault("epochs", "0")) >= epochs
            || Long.parseLong(done.getOrDefault("steps", "0")) >= steps);
  }

  /// Returns the order that the run began with, though an index may have appeared since, or else
  /// notes the best one. So it fails now, not after the training, if the folder cannot be written
  /// to.
  public Shuffle begin(Data data) {
    Optional<String> noted = begun().map(fields -> fields.get("shuffle"));
    if (noted.isPresent()) {
      return Shuffle.valueOf(noted.get().toUpperCase(Locale.ROOT));
    }
    Shuffle best = Shuffle.best(data);
    var note =
        new TreeMap<String, Object>(
            Map.of(
                "format",
                Integer.valueOf(FORMAT),
                "run",
                identity,
                "shuffle",
                best.name().toLowerCase(Locale.ROOT)));
    if (!data.options().isFirstRelease()) {
      note.put(RULES, PRESENT_RULES);
    }
    path.resolve("run.json").write(Json.pretty(note));
    return best;
  }

  /// Writes `metrics.json`, and returns it as one line.
  public byte[] finish(
      List<Epoch> history, Problem problem, ReadOptions options, long resumedFrom) {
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
    metrics.put("resumed_from_step", resumedFrom);
    metrics.put("features", problem.features());
    metrics.put("label", problem.target().name());
    metrics.put(
        "classes", Optional.of(problem.target().classes()).filter(classes -> !classes.isEmpty()));
    metrics.putAll(options.meanings());
    metrics.put("run", identity);
    metrics().write(Json.pretty(metrics));
    return Json.line(metrics);
  }

  private static Optional<Double> accuracy(Score score) {
    return score.accuracy().stream().boxed().findFirst();
  }
}
