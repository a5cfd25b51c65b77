package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.ShardPolicy;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.Format;
import dev.millrace.cli.data.ImageSize;
import dev.millrace.cli.data.UsageException;
import dev.millrace.cli.output.Terminal;
import dev.millrace.cli.training.HeldOutChecks;
import dev.millrace.cli.training.ModelChoice;
import dev.millrace.cli.training.Problem;
import dev.millrace.cli.training.Request;
import dev.millrace.cli.training.RunFolder;
import dev.millrace.cli.training.Target;
import dev.millrace.cli.training.Training;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.spelling.Names;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Feature;
import dev.millrace.train.Cluster;
import dev.millrace.train.MultiWorkerMirroredStrategy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// `millrace train`.
@Command(
    name = "train",
    description = "Infers the schema, trains a model, and exports it as a SavedModel.",
    footer = "%nExample: millrace train train.csv --label survived --validation eval.csv")
final class TrainCommand extends DataCommand {
  private static final int DEFAULT_EPOCHS = 5;

  @Option(
      names = "--label",
      paramLabel = "NAME",
      description = "The feature to predict. Default: label. Class folders need none.")
  private @Nullable String label;

  @Option(
      names = "--labels",
      paramLabel = "TABLE",
      description =
          "A CSV table that labels the images: a column of their names, and the column that --label names. --validation may then be a second table.")
  private @Nullable String labels;

  @Option(
      names = "--file-column",
      paramLabel = "NAME",
      description = "The column of --labels that names the images. Default: found by its values.")
  private @Nullable String fileColumn;

  @Option(
      names = "--validation",
      paramLabel = "DATA",
      description = "Data to evaluate on after each epoch. May be repeated.")
  private List<String> validation = new ArrayList<>();

  @Option(
      names = "--model",
      paramLabel = "MODEL",
      description =
          "mlp, cnn, or a folder that millrace_keras.py wrote. Default: cnn for images, else mlp.")
  private String model = "";

  @Option(
      names = "--epochs",
      paramLabel = "N",
      description = "Passes over the data. Default: 5, or as many as --steps needs.")
  private @Nullable Integer epochs;

  @Option(names = "--steps", paramLabel = "N", description = "End the run at this step.")
  private long steps = Long.MAX_VALUE;

  @Option(
      names = "--batch-size",
      paramLabel = "GLOBAL",
      description = "Examples in each step. Default: 32.")
  private int batchSize = 32;

  @Option(
      names = "--seed",
      paramLabel = "N",
      description = "The seed of the order and of the weights. Default: 0.")
  private long seed;

  @Option(
      names = "--image-size",
      paramLabel = "SIZE",
      converter = ImageSize.Converter.class,
      description =
          "N or HEIGHTxWIDTH. Default: the images' own if they agree and are at most 256, else at most 128.")
  private @Nullable ImageSize imageSize;

  @Option(
      names = "--task",
      paramLabel = "TASK",
      description = "classify or regress. Default: classify text and a few whole numbers.")
  private Target.Task task = Target.Task.AUTO;

  @Option(
      names = "--exclude",
      paramLabel = "NAME",
      description = "A feature that the model must not read. May be repeated.")
  private List<String> excluded = new ArrayList<>();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description =
          "The folder for the model, its metrics and its checkpoints. A run in it resumes. Default: run.")
  private String out = "run";

  @Option(
      names = "--checkpoint-every",
      paramLabel = "STEPS",
      description = "Steps between checkpoints. Default: a checkpoint each minute.")
  private @Nullable Long checkpointEvery;

  @Mixin private Devices devices = new Devices();

  /// The workers that this process is one of, if there are several.
  private @Nullable MultiWorkerMirroredStrategy workers;

  @Override
  void check() {
    if ((labels == null && fileColumn != null) || "".equals(labels)) {
      throw new UsageException("--labels needs a table, and --file-column needs --labels");
    }
    UsageException.atLeast(1, epochs, "--epochs");
    UsageException.atLeast(1, steps, "--steps");
    UsageException.atLeast(1, batchSize, "--batch-size");
    UsageException.atLeast(1, checkpointEvery, "--checkpoint-every");
    devices.check();
    if (out.isEmpty()) {
      throw new UsageException("--out needs a folder");
    }
    model().check();
  }

  private DataFile outFolder() {
    return DataFile.of(main().resolve(out));
  }

  /// Which files and columns are read depends on the release that began the run. Only the chief
  /// need see the run's folder, so the workers meet before they list any data.
  @Override
  int openAndRun() {
    Optional<Cluster> cluster =
        Optional.ofNullable(main().cluster)
            .or(() -> devices.workers == null ? Cluster.fromTfConfig() : Optional.empty());
    try (var joined =
        cluster
            .map(known ->
                MultiWorkerMirroredStrategy.join(
                    known.withTimeout(devices.timeout()), devices.local(), ShardPolicy.AUTO))
            .orElse(null)) {
      workers = joined;
      IntSupplier begunEarlier = () -> RunFolder.isOfFirstRelease(outFolder()) ? 1 : 0;
      if ((joined == null ? begunEarlier.getAsInt() : Training.fromChief(begunEarlier, joined))
          == 1) {
        options.readAsFirstRelease();
      }
      return super.openAndRun();
    }
  }

  private Data labelled(Data images, List<DataFile> table) {
    if (images.format() != Format.IMAGES) {
      throw new UsageException("--labels applies to image files, not to " + images.format());
    }
    List<String> columns =
        options.csvLayout().allText().schema(table).stream().map(Feature::name).toList();
    String name = label != null ? label : "label";
    if (!columns.contains(name)) {
      throw new DataException(
          "there is no column "
              + Names.withGuess(name, columns)
              + "; there are "
              + columns
              + "; name the label with --label",
          Origin.ofFile(table.getFirst().path()),
          null,
          null);
    }
    return images.labelledBy(table, fileColumn, name);
  }

  private ModelChoice model() {
    return new ModelChoice(model, main().resolve(model));
  }

  @Override
  int run(Data given, Terminal terminal) {
    Data data = given;
    Optional<Data> heldOut =
        validation.isEmpty() ? Optional.empty() : Optional.of(open(validation));
    if (labels != null) {
      List<DataFile> table = DataFile.of(main().resolve(labels)).list();
      data = labelled(given, table);
      heldOut =
          heldOut.map(other ->
              other.format() == Format.CSV
                  ? labelled(given, other.files())
                  : labelled(other, table));
    }
    if (!options.isFirstRelease()) {
      new HeldOutChecks(data, heldOut, terminal).run();
    }
    var request =
        new Request(
            data,
            heldOut,
            new Problem.Choices(label, task, excluded, imageSize),
            model(),
            batchSize,
            seed,
            epochs != null ? epochs : steps == Long.MAX_VALUE ? DEFAULT_EPOCHS : Integer.MAX_VALUE,
            steps,
            checkpointEvery);
    var training = new Training(request, RunFolder.of(outFolder(), request), terminal);
    if (workers != null) {
      training.run(workers);
    } else if (!training.isFinished()) {
      if (devices.needsEngine()) {
        training
            .folder()
            .lock()
            .close(); // The chief takes it. A second run is refused before it starts any worker.
        runOnEngine(training.folder().log(), terminal);
      } else {
        training.run(devices.local());
      }
    }
    return 0;
  }

  private void runOnEngine(String log, Terminal terminal) {
    Engine engine =
        ServiceLoader.load(Engine.class)
            .findFirst()
            .orElseThrow(() ->
                new UsageException(
                    "--workers needs Spark and millrace-cli-spark on the class path, which the millrace launcher adds"));
    new WorkerTask(
            main().args,
            Path.of("").toAbsolutePath().toString(),
            log.contains("://") ? log : Path.of(log).toAbsolutePath().toString())
        .drive(
            task ->
                engine.run(
                    task, requireNonNull(devices.workers), devices.master, devices.timeout()),
            terminal)
        .lines()
        .forEach(line -> terminal.result(line.getBytes(UTF_8)));
  }
}
