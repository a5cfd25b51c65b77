package dev.millrace.auto.run;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.auto.infer.EarlierRun;
import dev.millrace.auto.infer.InferredProblem;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.lock.FolderLock;
import dev.millrace.storage.paths.PathNames;
import dev.millrace.stored.FileHashes;
import dev.millrace.train.Epoch;
import dev.millrace.train.Progress;
import dev.millrace.train.Score;
import dev.millrace.train.storage.CheckpointCodec;
import dev.millrace.train.storage.CheckpointFolder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The folder that `train` writes to. `metrics.json` comes last, and marks the run as finished.
public final class RunFolder {
  private static final int FORMAT = 1;

  /// The key in `run.json` for the rules by which files, columns and the model were chosen. Release
  /// 0.1.0 wrote none.
  private static final String RULES = "rules";

  private static final int PRESENT_RULES = 3;

  /// The key in `run.json` that says whether the run began with its length left open.
  private static final String OPEN = "length_open";

  // The keys in `run.json` by which a copy of the data is known.
  private static final String OPTIONS = "options";
  private static final String FILES = "files";

  /// The key in `run.json` for the versions of tables.
  private static final String VERSIONS = "versions";

  private final DataFile path;
  private final RunIdentity identity;

  private RunFolder(DataFile path, RunIdentity identity) {
    this.path = path;
    this.identity = identity;
  }

  /// Returns what an earlier release stored of the run in a folder, if it got as far as a
  /// checkpoint or the end.
  public static Optional<EarlierRun> earlierRunIn(DataFile path) {
    DataFile note = path.resolve("run.json");
    int rules = note.isFile() ? JsonFiles.read(note).path(RULES).asInt(1) : PRESENT_RULES;
    if (rules >= PRESENT_RULES) {
      return Optional.empty();
    }
    List<byte[]> frames = new CheckpointFolder(path.resolve("checkpoints")).newest();
    return frames.isEmpty()
        ? Optional.of(new EarlierRun(rules, List.of()))
            .filter(_ -> path.resolve("metrics.json").isFile())
        : Optional.of(new EarlierRun(rules, CheckpointCodec.decode(frames).sample().names()));
  }

  /// Returns the versions of the tables that the unfinished run in a folder began on, by their
  /// absolute paths.
  public static Map<String, String> versionsIn(DataFile path) {
    DataFile note = path.resolve("run.json");
    return note.isFile() && !path.resolve("metrics.json").isFile() && hasCheckpoint(path)
        ? JsonFiles.read(note)
            .path(VERSIONS)
            .propertyStream()
            .collect(Collectors.toMap(Map.Entry::getKey, table -> table.getValue().asText()))
        : Map.of();
  }

  public DataFile path() {
    return path;
  }

  RunIdentity identity() {
    return identity;
  }

  private static boolean hasCheckpoint(DataFile path) {
    return path.resolve("checkpoints").walk().stream()
        .anyMatch(file -> file.name().startsWith("step-"));
  }

  /// Locks the folder against a second run. `fit` takes the same lock, so a lease in a bucket is
  /// waited for only once.
  public FolderLock lock() {
    return FolderLock.take(path.resolve("checkpoints"), "training");
  }

  public static RunFolder of(DataFile path, TrainingRequest request) {
    return new RunFolder(path, new RunIdentity(request));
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
  private Optional<JsonNode> begun() {
    DataFile note = path.resolve("run.json");
    return note.isFile() && hasCheckpoint(path) ? Optional.of(own(note)) : Optional.empty();
  }

  /// Reads one of the run's JSON files, and refuses it if it is of another run or a later release.
  private JsonNode own(DataFile json) {
    JsonNode fields = JsonFiles.read(json);
    if (fields.path("format").asInt(FORMAT) != FORMAT
        || fields.path(RULES).asInt() > PRESENT_RULES) {
      throw new StorageException(
          json.path(),
          "a later release of Millrace began this run; use that, or choose another --out",
          null);
    }
    String run = fields.path("run").asText();
    if (!identity.hasHash(run) && !isOnCopiedFiles(run)) {
      throw new StorageException(
          path.toString(),
          "this folder holds a run on other data or with other options; choose another --out, or remove it",
          null);
    }
    return fields;
  }

  /// Returns whether the run of that hash has these options, and files of the same contents.
  private boolean isOnCopiedFiles(String run) {
    DataFile file = path.resolve("run.json");
    JsonNode note = file.isFile() ? JsonFiles.read(file) : MissingNode.getInstance();
    return note.path("run").asText().equals(run)
        && note.path(OPTIONS).asText().equals(identity.hashWithoutVersions())
        && identity.files().difference(FileHashes.fromText(note.path(FILES).asText())).isEmpty();
  }

  /// Returns whether this run has been done here, at least as far as `request` asks.
  ///
  /// @throws StorageException if the folder holds another run
  public boolean isFinished(TrainingRequest request) {
    var _ = begun();
    if (!metrics().isFile()) {
      return false;
    }
    JsonNode done = own(metrics());
    long epochs =
        Objects.requireNonNullElse(
            request.epochs(), request.statesLength() ? Integer.MAX_VALUE : TrainingPlan.EPOCHS);
    boolean stopsByItself =
        request.tuning().patience() != null || (!request.statesLength() && wasBegunOpen(request));
    return path.resolve("saved_model/saved_model.pb").isFile()
        && (done.path("epochs").asLong() >= epochs
            || done.path("steps").asLong() >= request.steps()
            || (stopsByItself && done.path("stopped_early").asBoolean())
            || (stopsByItself && !request.statesLength()));
  }

  /// Returns whether the run began with its length left open, or will.
  boolean wasBegunOpen(TrainingRequest request) {
    return begun().map(fields -> fields.path(OPEN).asBoolean()).orElse(request.leavesLengthOpen());
  }

  /// Writes `run.json`, so that a folder that cannot be written to fails now, and not after the
  /// training.
  public void begin(TrainingRequest request) {
    ObjectNode note = (ObjectNode) begun().orElseGet(() -> newNote(request));
    if (!note.has(FILES)) {
      Stream.concat(Stream.of(request.data()), request.heldOut().stream())
          .forEach(data ->
              data.fileSet()
                  .versions()
                  .forEach((table, version) ->
                      note.withObjectProperty(VERSIONS).put(PathNames.absolute(table), version)));
      JsonFiles.write(
          path.resolve("run.json"),
          note.put(OPTIONS, identity.hashWithoutVersions())
              .put(FILES, identity.files().complete().toText()));
    }
  }

  private JsonNode newNote(TrainingRequest request) {

    // An earlier release's run that has lost its checkpoints is done again as it was.
    return request.choices().earlier() != null
        ? own(path.resolve("run.json"))
        : JsonNodeFactory.instance
            .objectNode()
            .put("format", FORMAT)
            .put("run", identity.hash())
            .put(RULES, PRESENT_RULES)
            .put(OPEN, request.leavesLengthOpen());
  }

  /// Writes `metrics.json`, and returns its content.
  public Map<String, @Nullable Object> finish(
      RunObserver.Outcome outcome, TrainingRequest request, long resumedFrom) {
    InferredProblem problem = outcome.job().problem();
    Progress last = outcome.history().getLast().training();
    Epoch kept = outcome.kept();
    long examples =
        outcome.history().stream().mapToLong(epoch -> epoch.training().score().examples()).sum();
    boolean cutShort =
        last.step() >= request.steps()
            && last.score().examples() < outcome.job().trainingExamples();
    long epochs = last.epoch() - (cutShort ? 1 : 0);
    var metrics = new LinkedHashMap<String, @Nullable Object>();
    metrics.put("steps", last.step());
    metrics.put("examples", examples);
    metrics.put("epochs", epochs);
    metrics.put("loss", kept.training().score().loss());
    metrics.put("accuracy", null);
    metrics.putAll(kept.training().score().metrics());
    metrics.put("validation_loss", kept.validation().map(Score::loss).orElse(null));
    metrics.put("validation_accuracy", null);
    kept.validation()
        .ifPresent(score ->
            Stream.of(outcome.assessment().score().metrics(), score.metrics())
                .forEach(
                    all -> all.forEach((name, value) -> metrics.put("validation_" + name, value))));
    metrics.put("baseline", outcome.assessment().score().baseline());
    metrics.put("held_out", outcome.job().heldOutExamples());
    metrics.put(
        "best_epoch", outcome.job().plan().monitor() == null ? null : kept.training().epoch());
    metrics.put(
        "stopped_early", epochs < outcome.job().plan().epochs() && last.step() < request.steps());
    metrics.put("resumed_from_step", resumedFrom);
    metrics.put("features", problem.features());
    metrics.put("label", problem.target().name());
    metrics.put("classes", problem.target().isClassifier() ? problem.target().classes() : null);
    metrics.put("exif_rotation", request.data().settings().exifRotation());
    metrics.put("missing", request.missingTexts());
    metrics.put("run", JsonFiles.read(path.resolve("run.json")).path("run").asText());
    JsonFiles.write(metrics(), metrics);
    return metrics;
  }
}
