package dev.millrace.cli;

import dev.millrace.ShardPolicy;
import dev.millrace.auto.infer.Choices;
import dev.millrace.auto.infer.EarlierRun;
import dev.millrace.auto.infer.LabelTables;
import dev.millrace.auto.infer.Target;
import dev.millrace.auto.run.HeldOutChecks;
import dev.millrace.auto.run.ModelChoice;
import dev.millrace.auto.run.RunFolder;
import dev.millrace.auto.run.TrainingRequest;
import dev.millrace.auto.run.TrainingRun;
import dev.millrace.cli.output.Terminal;
import dev.millrace.cli.output.TrainingDisplay;
import dev.millrace.format.ImageSize;
import dev.millrace.format.Selection;
import dev.millrace.format.UsageException;
import dev.millrace.format.table.DataSource;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.paths.PathNames;
import dev.millrace.train.Cluster;
import dev.millrace.train.MultiWorkerMirroredStrategy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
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
  @Mixin private LabelOptions labels = new LabelOptions();

  @Option(
      names = "--validation",
      paramLabel = "DATA",
      description =
          "Data to evaluate on after each epoch. May be repeated. With --labels, it may be a second table.")
  private List<String> validation = new ArrayList<>();

  @Option(
      names = "--model",
      paramLabel = "MODEL",
      description =
          "mlp, cnn, or a folder that millrace_keras.py wrote. Default: cnn for images, and a model with embeddings for tables.")
  private String model = "";

  @Option(
      names = "--epochs",
      paramLabel = "N",
      description =
          "Passes over the data. Default: as many as --steps needs, or 5 with --model. Otherwise the run stops by itself.")
  private @Nullable Integer epochs;

  @Option(names = "--steps", paramLabel = "N", description = "End the run at this step.")
  private long steps = Long.MAX_VALUE;

  @Option(
      names = "--batch-size",
      paramLabel = "GLOBAL",
      description =
          "Examples in each step. Default: 32, or up to 512 where the run stops by itself.")
  private @Nullable Integer batchSize;

  @Option(
      names = "--seed",
      paramLabel = "N",
      description = "The seed of the order and of the weights. Default: 0.")
  private long seed;

  @Option(
      names = "--image-size",
      paramLabel = "SIZE",
      converter = ImageSizeConverter.class,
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
      names = "--categorical",
      paramLabel = "NAME",
      description =
          "A feature whose values are categories, whatever they look like. May be repeated.")
  private List<String> categorical = new ArrayList<>();

  @Option(
      names = "--text",
      paramLabel = "NAME",
      description = "A feature that is free text, to be read by its words. May be repeated.")
  private List<String> texts = new ArrayList<>();

  @Option(
      names = "--weight",
      paramLabel = "NAME",
      description = "The feature that says how much each example counts in the loss.")
  private @Nullable String weight;

  @Mixin private TuningOptions tuning = new TuningOptions();
  @Mixin private Skipping skipping = new Skipping();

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
  @Mixin private WorkerOptions launch = new WorkerOptions();

  /// The workers that this process is one of, if there are several.
  private @Nullable MultiWorkerMirroredStrategy workers;

  /// The versions of the tables that an unfinished run began on, by their absolute paths.
  private Map<String, String> pinned = Map.of();

  @Override
  void check() {
    labels.check();
    skipping.check();
    tuning.check(model(), !validation.isEmpty());
    if (!model.isEmpty() && (!categorical.isEmpty() || (!texts.isEmpty() && !model().isKeras()))) {
      throw new UsageException(
          "--categorical and --text apply to the default model, so leave --model out");
    }
    UsageException.atLeast(1, epochs, "--epochs");
    UsageException.atLeast(1, steps, "--steps");
    UsageException.atLeast(1, batchSize, "--batch-size");
    UsageException.atLeast(1, checkpointEvery, "--checkpoint-every");
    devices.check();
    launch.check();
    if (out.isEmpty()) {
      throw new UsageException("--out needs a folder");
    }
    model().check();
  }

  private DataFile outFolder() {
    return DataFile.of(main().resolve(out));
  }

  @Override
  Optional<String> versionOf(String path) {
    return super.versionOf(path)
        .or(() -> Optional.ofNullable(pinned.get(PathNames.absolute(path))));
  }

  /// Only the chief need see the run's folder, so the workers meet first.
  @Override
  int openAndRun() {
    Optional<Cluster> cluster =
        Optional.ofNullable(main().cluster)
            .or(() -> launch.isGiven() ? Optional.empty() : Cluster.fromEnvironment());
    try (var joined =
        cluster
            .map(known ->
                MultiWorkerMirroredStrategy.join(
                    known.withTimeout(launch.timeout()), devices.local(), ShardPolicy.AUTO))
            .orElse(null)) {
      workers = joined;
      pinned =
          joined == null
              ? RunFolder.versionsIn(outFolder())
              : TrainingRun.versionsIn(outFolder(), joined);

      return super.openAndRun();
    }
  }

  private ModelChoice model() {
    return new ModelChoice(model, main().resolve(model));
  }

  @Override
  int run(DataSource given, Terminal terminal) {
    DataSource data = given;
    Optional<DataSource> heldOut =
        validation.isEmpty() ? Optional.empty() : Optional.of(open(validation, Selection.ALL));
    EarlierRun earlier =
        (workers == null
                ? RunFolder.earlierRunIn(outFolder())
                : TrainingRun.earlierRunIn(outFolder(), workers))
            .orElse(null);
    if (labels.table != null) {
      List<DataFile> table = DataFile.of(main().resolve(labels.table)).list();
      LabelTables tables = labels.tables("label");
      data = tables.apply(given, table);
      heldOut = heldOut.map(other -> tables.validation(other, given, table));
    } else {
      UnaryOperator<DataSource> labelling =
          earlier != null ? earlier::narrowed : labels.tables("label")::fromOwnTable;
      data = labelling.apply(data);
      heldOut = heldOut.map(labelling);
    }
    if (earlier == null) {
      new HeldOutChecks(data, heldOut).run();
    }
    var request =
        new TrainingRequest(
            data,
            heldOut,
            new Choices(
                labels.label, task, excluded, imageSize, categorical, texts, weight, earlier),
            model(),
            tuning.tuning(model(), skipping.isOn()),
            skipping.inEveryPass(terminal),
            batchSize,
            seed,
            epochs,
            steps,
            checkpointEvery,
            options.missingTexts());
    RunFolder folder = RunFolder.of(outFolder(), request);
    try (var display = new TrainingDisplay(request, folder, terminal)) {
      run(new TrainingRun(request, folder, display));
    }
    skipping.report(terminal);
    return 0;
  }

  private void run(TrainingRun training) {
    if (workers != null) {
      training.run(workers);
    } else if (!training.isFinished()) {
      if (launch.needsLaunch(main())) {
        // The chief takes the lock for good. Taking it once here refuses a second run before it
        // starts any worker.
        training.folder().lock().close();
        var _ = launch.launch(main(), training.folder().log());
      } else {
        training.run(devices.local());
      }
    }
  }
}
