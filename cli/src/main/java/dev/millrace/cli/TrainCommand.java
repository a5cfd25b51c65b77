package dev.millrace.cli;

import static dev.millrace.tensor.Feature.floats;

import dev.millrace.Dataset;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.data.ImageSize;
import dev.millrace.cli.data.UsageException;
import dev.millrace.cli.output.Meter;
import dev.millrace.cli.output.Terminal;
import dev.millrace.cli.training.Architecture;
import dev.millrace.cli.training.Problem;
import dev.millrace.cli.training.RunFolder;
import dev.millrace.cli.training.Target;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import dev.millrace.train.Epoch;
import dev.millrace.train.Fit;
import dev.millrace.train.Model;
import dev.millrace.train.Progress;
import dev.millrace.train.Strategy;
import dev.millrace.train.Trainer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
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
      description = "mlp or cnn. Default: cnn for images, else mlp.")
  private @Nullable Architecture architecture;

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
      description = "The folder for saved_model/ and metrics.json. Default: run.")
  private String out = "run";

  @Override
  void check() {
    UsageException.atLeast(1, epochs, "--epochs");
    UsageException.atLeast(1, steps, "--steps");
    UsageException.atLeast(1, batchSize, "--batch-size");
    if (out.isEmpty() || out.contains("://")) {
      throw new UsageException("--out needs a local folder");
    }
  }

  @Override
  int run(Data data, Terminal terminal) {
    Optional<Data> heldOut =
        validation.isEmpty()
            ? Optional.empty()
            : Optional.of(Data.open(validation, options, terminal));
    if (heldOut.isPresent() && heldOut.get().format() != data.format()) {
      throw heldOut
          .get()
          .failure(
              "the validation data is "
                  + heldOut.get().format()
                  + ", but the training data is "
                  + data.format());
    }
    int passes =
        epochs != null ? epochs : steps == Long.MAX_VALUE ? DEFAULT_EPOCHS : Integer.MAX_VALUE;
    var choices = new Problem.Choices(label, task, excluded, imageSize);
    var folder =
        RunFolder.of(
            Path.of(out),
            Stream.concat(Stream.of(data), heldOut.stream()).toList(),
            Arrays.asList(choices, architecture, batchSize, seed));
    if (folder.isFinished(passes, steps)) {
      terminal.message(
          "the run in "
              + out
              + " is finished already, and nothing was changed; ask for more epochs, or choose another --out");
      return 0;
    }
    Problem problem = Problem.infer(data, choices, terminal);
    Model model =
        (architecture != null
                ? architecture
                : problem.image().isPresent() ? Architecture.CNN : Architecture.MLP)
            .build(problem, seed);
    terminal.message(
        String.format(
            Locale.ROOT,
            "%,d examples in %,d %s file(s)",
            problem.examples(),
            data.files().size(),
            data.format()));
    problem.schema().forEach(line -> terminal.message("  " + line));
    Fit fit = Fit.epochs(passes).maxSteps(steps);
    if (heldOut.isPresent()) {
      Dataset<Batch<Row>> batches =
          problem.rows().apply(heldOut.get(), false).batch(batchSize).prefetch();
      if (batches.take(1).count() == 0) {
        throw heldOut.get().failure("there are no records");
      }
      fit = fit.validation(batches);
    }
    folder.checkWritable();
    long total = (long) Math.min((double) passes * problem.examples(), (double) steps * batchSize);
    try (Trainer trainer = Strategy.oneDevice().trainer(model);
        var meter = new Meter(terminal, "examples", total)) {
      Dataset<Batch<Row>> batches =
          problem.rows().apply(data, true).batch(batchSize).prefetch().withSeed(seed);
      List<Epoch> history =
          trainer.fit(batches, floats(problem.target().name()), reporting(fit, meter, terminal));
      trainer.export(folder.model());
      terminal.result(folder.finish(history, problem));
    }
    terminal.message("wrote " + folder.model());
    return 0;
  }

  private static Fit reporting(Fit fit, Meter meter, Terminal terminal) {
    var counted = new AtomicLong();
    return fit.onStep(now ->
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
