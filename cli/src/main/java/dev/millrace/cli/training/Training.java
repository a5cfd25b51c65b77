package dev.millrace.cli.training;

import static dev.millrace.tensor.Feature.floats;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Dataset;
import dev.millrace.cli.data.Data;
import dev.millrace.cli.output.Meter;
import dev.millrace.cli.output.Terminal;
import dev.millrace.cli.output.TrainingReport;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.Epoch;
import dev.millrace.train.Fit;
import dev.millrace.train.Model;
import dev.millrace.train.PerReplica;
import dev.millrace.train.Progress;
import dev.millrace.train.Reduction;
import dev.millrace.train.Strategy;
import dev.millrace.train.Trainer;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/// One worker's part in `train`: from the schema to the model and its report.
public record Training(Request request, RunFolder folder, Terminal terminal) {
  /// The training examples in the confusion matrix, where there is no validation data.
  private static final int JUDGED = 5000;

  /// Returns whether there is nothing left to do, and says so.
  public boolean isFinished() {
    boolean finished = folder.isFinished(request.epochs(), request.steps());
    if (finished) {
      terminal.message(
          "the run in "
              + folder.path()
              + " is finished already, and nothing was changed; ask for more epochs, or choose another --out");
    }
    return finished;
  }

  /// Trains, unless the run is finished.
  public void run(Strategy strategy) {
    // Only the chief need see the folder, so it tells the others the order, or NONE if all is done.
    boolean chief = strategy.inputContext().worker() == 0;
    List<Shuffle> orders = List.of(Shuffle.NONE, Shuffle.GLOBAL, Shuffle.BLOCKS, Shuffle.BUFFER);
    try (var _ = chief ? folder.lock() : null) {
      int told =
          fromChief(
              () -> isFinished() ? 0 : orders.indexOf(folder.begin(request.data())), strategy);
      if (told > 0) {
        train(strategy, orders.get(told));
      }
    }
  }

  /// Returns, on every worker, a small number that only the chief works out.
  public static int fromChief(IntSupplier number, Strategy strategy) {
    int own = strategy.inputContext().worker() == 0 ? number.getAsInt() : 0;
    return strategy.inputContext().workers() == 1 ? own : sum(own, strategy);
  }

  private static int sum(int own, Strategy strategy) {
    List<FloatTensor> parts =
        IntStream.range(0, strategy.localReplicas())
            .mapToObj(replica -> FloatTensor.scalar(replica == 0 ? own : 0))
            .toList();
    return (int) strategy.reduce(Reduction.SUM, new PerReplica<>(parts)).get();
  }

  private void train(Strategy strategy, Shuffle shuffle) {
    Problem problem =
        Problem.infer(request.data(), request.model().complete(request.choices()), terminal);
    Model model = request.model().build(problem, request.choices().task(), request.seed());
    describe(problem, shuffle);
    Fit fit = fit(problem);
    long total =
        (long)
            Math.min(
                (double) request.epochs() * problem.examples(),
                (double) request.steps() * request.batchSize());
    try (Trainer trainer = strategy.trainer(model);
        var meter = new Meter(terminal, "examples", total)) {
      var resumedFrom = new AtomicLong();
      List<Epoch> history =
          trainer.fit(
              batches(problem, request.data(), shuffle).withSeed(request.seed()),
              floats(problem.target().name()),
              shown(fit.onResume(at -> resumedFrom.set(at.step())), meter, problem.examples()));
      trainer.export(folder.model());
      if (strategy.inputContext().worker() == 0) {
        Dataset<Row> judged =
            request
                .heldOut()
                .map(data -> problem.rows().apply(data, Shuffle.NONE))
                .orElseGet(() -> problem.rows().apply(request.data(), shuffle).take(JUDGED));
        var report =
            new TrainingReport(
                String.join(", ", request.data().paths()),
                problem.schema(),
                history,
                problem.target().classes(),
                Confusion.of(
                    trainer,
                    judged,
                    problem.target(),
                    Math.ceilDiv(request.batchSize(), strategy.replicas())),
                request.heldOut().isPresent() ? "validation" : "training",
                trainer.inputStatistics());
        folder.report().write(report.html().getBytes(UTF_8));
        terminal.result(
            folder.finish(history, problem, request.data().options(), resumedFrom.get()));
        terminal.message("wrote " + folder.model() + " and " + folder.report());
      }
    }
  }

  private Dataset<Batch<Row>> batches(Problem problem, Data data, Shuffle shuffle) {
    return problem.rows().apply(data, shuffle).batch(request.batchSize()).prefetch();
  }

  private void describe(Problem problem, Shuffle shuffle) {
    terminal.message(
        String.format(
            Locale.ROOT,
            "%,d examples in %,d %s file(s), shuffled %s",
            problem.examples(),
            request.data().files().size(),
            request.data().format(),
            switch (shuffle) {
              case GLOBAL -> "globally";
              case BLOCKS -> "in blocks";
              default -> "through a buffer, since they have no index";
            }));
    problem.schema().forEach(line -> terminal.message("  " + line));
  }

  private Fit fit(Problem problem) {
    Fit fit =
        Fit.epochs(request.epochs())
            .maxSteps(request.steps())
            .checkpoints(folder.checkpoints())
            .tensorBoard(folder.tensorBoard());
    Long every = request.checkpointEvery();
    fit = every == null ? fit : fit.checkpointEvery(every);
    if (request.heldOut().isEmpty()) {
      return fit;
    }
    Dataset<Batch<Row>> heldOut = batches(problem, request.heldOut().get(), Shuffle.NONE);
    if (heldOut.take(1).count() == 0) {
      throw request.heldOut().get().failure("there are no records");
    }
    return fit.validation(heldOut);
  }

  private Fit shown(Fit fit, Meter meter, long inAnEpoch) {
    var counted = new AtomicLong();
    return fit.onResume(
            at -> {
              counted.set(at.score().examples());
              meter.startAt((at.epoch() - 1) * inAnEpoch + at.score().examples());
              terminal.message("resuming after step " + at.step());
            })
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
