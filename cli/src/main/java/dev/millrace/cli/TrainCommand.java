package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.ShardPolicy;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.ImageSize;
import dev.millrace.cli.data.UsageException;
import dev.millrace.cli.output.Terminal;
import dev.millrace.cli.training.ModelChoice;
import dev.millrace.cli.training.Problem;
import dev.millrace.cli.training.Request;
import dev.millrace.cli.training.RunFolder;
import dev.millrace.cli.training.Target;
import dev.millrace.cli.training.Training;
import dev.millrace.storage.DataFile;
import dev.millrace.train.Cluster;
import dev.millrace.train.MultiWorkerMirroredStrategy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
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

  @Override
  void check() {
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

  private ModelChoice model() {
    return new ModelChoice(model, main().resolve(model));
  }

  @Override
  int run(Data data, Terminal terminal) {
    var request =
        new Request(
            data,
            validation.isEmpty() ? Optional.empty() : Optional.of(open(validation)),
            new Problem.Choices(label, task, excluded, imageSize),
            model(),
            batchSize,
            seed,
            epochs != null ? epochs : steps == Long.MAX_VALUE ? DEFAULT_EPOCHS : Integer.MAX_VALUE,
            steps,
            checkpointEvery);
    var training =
        new Training(request, RunFolder.of(DataFile.of(main().resolve(out)), request), terminal);
    Optional<Cluster> cluster =
        Optional.ofNullable(main().cluster)
            .or(() -> devices.workers == null ? Cluster.fromTfConfig() : Optional.empty());
    if (cluster.isPresent()) {
      try (var strategy =
          MultiWorkerMirroredStrategy.join(
              cluster.get().withTimeout(devices.timeout()), devices.local(), ShardPolicy.AUTO)) {
        training.run(strategy);
      }
    } else if (!training.isFinished()) {
      if (devices.needsEngine()) {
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
