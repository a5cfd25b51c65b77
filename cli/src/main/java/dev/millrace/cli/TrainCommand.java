package dev.millrace.cli;

import static dev.millrace.tensor.Feature.floats;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.ShardPolicy;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.ImageSize;
import dev.millrace.cli.data.UsageException;
import dev.millrace.cli.output.Meter;
import dev.millrace.cli.output.Terminal;
import dev.millrace.cli.output.TrainingReport;
import dev.millrace.cli.training.Architecture;
import dev.millrace.cli.training.Confusion;
import dev.millrace.cli.training.Problem;
import dev.millrace.cli.training.RunFolder;
import dev.millrace.cli.training.Shuffle;
import dev.millrace.cli.training.Target;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.Cluster;
import dev.millrace.train.Epoch;
import dev.millrace.train.Fit;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.Model;
import dev.millrace.train.MultiWorkerMirroredStrategy;
import dev.millrace.train.PerReplica;
import dev.millrace.train.Predictor;
import dev.millrace.train.Progress;
import dev.millrace.train.Reduction;
import dev.millrace.train.Strategy;
import dev.millrace.train.Trainer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
    if (isKeras() && !kerasGraph().exists()) {
      throw new UsageException(
          "--model must be mlp, cnn or the folder of an exported Keras model, and there is no "
              + kerasGraph());
    }
  }

  private boolean isKeras() {
    return !model.matches("(?i)|mlp|cnn");
  }

  private DataFile kerasGraph() {
    return DataFile.of(main().resolve(model)).resolve("saved_model.pb");
  }

  private int passes() {
    return epochs != null ? epochs : steps == Long.MAX_VALUE ? DEFAULT_EPOCHS : Integer.MAX_VALUE;
  }

  @Override
  int run(Data data, Terminal terminal) {
    Optional<Data> heldOut =
        validation.isEmpty() ? Optional.empty() : Optional.of(open(validation));
    if (heldOut.isPresent() && heldOut.get().format() != data.format()) {
      throw heldOut
          .get()
          .failure(
              "the validation data is "
                  + heldOut.get().format()
                  + ", but the training data is "
                  + data.format());
    }
    var folder =
        RunFolder.of(
            DataFile.of(main().resolve(out)),
            Stream.concat(Stream.of(data), heldOut.stream()).toList(),
            List.of(
                new Problem.Choices(label, task, excluded, imageSize),
                isKeras()
                    ? Stream.of(kerasGraph(), kerasGraph().sibling("variables/variables.index"))
                        .map(file -> UUID.nameUUIDFromBytes(file.read()))
                        .toList()
                    : model.toLowerCase(Locale.ROOT),
                batchSize,
                seed));
    Optional<Cluster> cluster =
        Optional.ofNullable(main().cluster)
            .or(() -> devices.workers == null ? Cluster.fromTfConfig() : Optional.empty());
    if (cluster.isPresent()) {
      MirroredStrategy local = devices.local();
      try (var strategy =
          MultiWorkerMirroredStrategy.join(
              cluster.get().withTimeout(devices.timeout()), local, ShardPolicy.AUTO)) {
        // Only the chief need see the folder, so it tells the others the order, or NONE if all is
        // done.
        List<Shuffle> orders =
            List.of(Shuffle.NONE, Shuffle.GLOBAL, Shuffle.BLOCKS, Shuffle.BUFFER);
        int own =
            cluster.get().worker() == 0 && !isFinished(folder, terminal)
                ? orders.indexOf(folder.begin(data))
                : 0;
        FloatTensor told =
            strategy.reduce(
                Reduction.SUM,
                new PerReplica<>(
                    IntStream.range(0, local.replicas())
                        .mapToObj(r -> FloatTensor.scalar(r == 0 ? own : 0))
                        .toList()));
        if (told.get() > 0) {
          train(strategy, data, heldOut, folder, orders.get((int) told.get()));
        }
      }
    } else if (isFinished(folder, terminal)) {
      return 0;
    } else if (devices.needsEngine()) {
      Engine engine =
          ServiceLoader.load(Engine.class)
              .findFirst()
              .orElseThrow(() ->
                  new UsageException(
                      "--workers needs Spark and millrace-cli-spark on the class path, which the millrace launcher adds"));
      var job =
          new WorkerTask(
              main().args,
              Path.of("").toAbsolutePath().toString(),
              folder.log().contains("://")
                  ? folder.log()
                  : Path.of(folder.log()).toAbsolutePath().toString());
      job.drive(
              each ->
                  engine.run(
                      each, requireNonNull(devices.workers), devices.master, devices.timeout()),
              terminal)
          .lines()
          .forEach(line -> terminal.result(line.getBytes(UTF_8)));
    } else {
      train(devices.local(), data, heldOut, folder, folder.begin(data));
    }
    return 0;
  }

  private boolean isFinished(RunFolder folder, Terminal terminal) {
    boolean finished = folder.isFinished(passes(), steps);
    if (finished) {
      terminal.message(
          "the run in "
              + out
              + " is finished already, and nothing was changed; ask for more epochs, or choose another --out");
    }
    return finished;
  }

  /// Returns the size of the images that a Keras model takes, if it says one.
  private @Nullable ImageSize kerasImageSize() {
    try (var loaded = Predictor.load(main().resolve(model))) {
      return loaded.inputs().stream()
          .map(Feature::shape)
          .filter(shape -> shape.rank() == 3 && shape.size() > 0)
          .map(shape -> new ImageSize(shape.dim(0), shape.dim(1)))
          .findFirst()
          .orElse(null);
    }
  }

  private void train(
      Strategy strategy, Data data, Optional<Data> heldOut, RunFolder folder, Shuffle shuffle) {
    Terminal terminal = main().terminal;
    Problem problem =
        Problem.infer(
            data,
            new Problem.Choices(
                label,
                task,
                excluded,
                imageSize == null && isKeras() ? kerasImageSize() : imageSize),
            terminal);
    if (isKeras() && task == Target.Task.AUTO && problem.target().renumbers()) {
      throw new UsageException(
          "the label's numbers could be classes to renumber from 0, or amounts; say which your model expects with --task classify or --task regress");
    }
    Model chosen =
        isKeras()
            ? Model.fromKeras(main().resolve(model)).withSeed(seed)
            : (model.equalsIgnoreCase("cnn") || (model.isEmpty() && problem.image().isPresent())
                    ? Architecture.CNN
                    : Architecture.MLP)
                .build(problem, seed);
    terminal.message(
        String.format(
            Locale.ROOT,
            "%,d examples in %,d %s file(s), shuffled %s",
            problem.examples(),
            data.files().size(),
            data.format(),
            shuffle == Shuffle.GLOBAL
                ? "globally"
                : shuffle == Shuffle.BLOCKS
                    ? "in blocks"
                    : "through a buffer, since they have no index"));
    problem.schema().forEach(line -> terminal.message("  " + line));
    Fit fit =
        Fit.epochs(passes())
            .maxSteps(steps)
            .checkpoints(folder.checkpoints())
            .tensorBoard(folder.tensorBoard());
    fit = checkpointEvery == null ? fit : fit.checkpointEvery(checkpointEvery);
    if (heldOut.isPresent()) {
      Dataset<Batch<Row>> batches =
          problem.rows().apply(heldOut.get(), Shuffle.NONE).batch(batchSize).prefetch();
      if (batches.take(1).count() == 0) {
        throw heldOut.get().failure("there are no records");
      }
      fit = fit.validation(batches);
    }
    long total =
        (long) Math.min((double) passes() * problem.examples(), (double) steps * batchSize);
    try (Trainer trainer = strategy.trainer(chosen);
        var meter = new Meter(terminal, "examples", total)) {
      Dataset<Batch<Row>> batches =
          problem.rows().apply(data, shuffle).batch(batchSize).prefetch().withSeed(seed);
      var resumedFrom = new AtomicLong();
      fit =
          fit.onResume(at -> {
            resumedFrom.set(at.step());
            meter.startAt((at.epoch() - 1) * problem.examples() + at.score().examples());
            terminal.message("resuming after step " + at.step());
          });
      List<Epoch> history =
          trainer.fit(batches, floats(problem.target().name()), reporting(fit, meter, terminal));
      trainer.export(folder.model());
      if (strategy.inputContext().worker() == 0) {
        Dataset<Row> judged =
            heldOut.isPresent()
                ? problem.rows().apply(heldOut.get(), Shuffle.NONE)
                : problem.rows().apply(data, shuffle).take(5000);
        var report =
            new TrainingReport(
                String.join(", ", data.paths()),
                problem.schema(),
                history,
                problem.target().classes(),
                Confusion.of(
                    trainer,
                    judged,
                    problem.target(),
                    Math.ceilDiv(batchSize, strategy.replicas())),
                heldOut.isPresent() ? "validation" : "training",
                trainer.inputStatistics());
        folder.report().write(report.html().getBytes(UTF_8));
        terminal.result(folder.finish(history, problem, options, resumedFrom.get()));
        terminal.message("wrote " + folder.model() + " and " + folder.report());
      }
    }
  }

  private static Fit reporting(Fit fit, Meter meter, Terminal terminal) {
    var counted = new AtomicLong();
    return fit.onResume(at -> counted.set(at.score().examples()))
        .onStep(now ->
            meter.add(
                now.score().examples() - counted.getAndSet(now.score().examples()),
                () -> ", " + waiting(now) + ", epoch " + now.epoch() + ", " + now.score()))
        .onEpoch(epoch -> {
          counted.set(0);
          Progress end = epoch.training();
          terminal.message(
              String.format(
                  Locale.ROOT,
                  "%s (%,.0f examples/s, %s)",
                  epoch,
                  end.score().examples() * 1e9 / end.elapsed().toNanos(),
                  waiting(end)));
        });
  }

  private static String waiting(Progress progress) {
    return String.format(Locale.ROOT, "%.0f%% waiting for input", 100 * progress.inputWait());
  }
}
