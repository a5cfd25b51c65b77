package dev.millrace.auto.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Dataset;
import dev.millrace.auto.infer.InferredProblem;
import dev.millrace.auto.infer.Notices;
import dev.millrace.format.DataReader;
import dev.millrace.format.ShuffleKind;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.Epoch;
import dev.millrace.train.Fit;
import dev.millrace.train.Model;
import dev.millrace.train.PerReplica;
import dev.millrace.train.Reduction;
import dev.millrace.train.Strategy;
import dev.millrace.train.Trainer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/// One worker's part in a run of automatic training: it infers the problem, trains, and exports the
/// model.
public record TrainingRun(TrainingRequest request, RunFolder folder, RunObserver observer) {
  /// How many training examples the confusion matrix counts, if there is no validation data.
  private static final int CONFUSION_EXAMPLES = 5000;

  /// Returns whether there is nothing left to do, and tells the user if so.
  public boolean isFinished() {
    boolean finished = folder.isFinished(request.epochs(), request.steps());
    if (finished) {
      Notices.warn(
          "the run in "
              + folder.path()
              + " is finished already, and nothing was changed; ask for more epochs, or choose another --out");
    }
    return finished;
  }

  /// Trains, unless the run is finished.
  public void run(Strategy strategy) {
    // Only the chief needs to see the folder. It tells the others which shuffle to use, or NONE if
    // the run is finished.
    try (var _ = isChief(strategy) ? folder.lock() : null) {
      ShuffleKind shuffle =
          fromChief(
              List.of(ShuffleKind.values()),
              () -> isFinished() ? ShuffleKind.NONE : folder.begin(request.data()),
              strategy);
      if (shuffle != ShuffleKind.NONE) {
        train(strategy, shuffle);
      }
    }
  }

  private static boolean isChief(Strategy strategy) {
    return strategy.inputContext().worker() == 0;
  }

  /// Returns, on every worker, the one of `options` that `choice` gives on the chief.
  public static <T> T fromChief(List<T> options, Supplier<T> choice, Strategy strategy) {
    int own = isChief(strategy) ? options.indexOf(choice.get()) : 0;
    List<FloatTensor> addends =
        IntStream.range(0, strategy.localReplicas())
            .mapToObj(replica -> FloatTensor.scalar(replica == 0 ? own : 0))
            .toList();
    return options.get((int) strategy.reduce(Reduction.SUM, new PerReplica<>(addends)).get());
  }

  private void train(Strategy strategy, ShuffleKind shuffle) {
    InferredProblem problem =
        InferredProblem.of(
            request.data(), request.model().complete(request.choices()), observer::surveyedRecord);
    Model model = request.model().build(problem, request.choices().task(), request.seed());
    var resumedFrom = new AtomicLong();
    Fit fit =
        withValidation(observer.starting(problem, shuffle, fit()), problem)
            .onResume(at -> resumedFrom.set(at.step()));
    try (Trainer trainer = strategy.trainer(model)) {
      List<Epoch> history =
          trainer.fit(
              batches(problem, request.data(), shuffle).withSeed(request.seed()),
              Feature.floats(problem.target().name()),
              fit);
      trainer.export(folder.model());
      if (isChief(strategy)) {
        Dataset<Row> judged =
            request
                .heldOut()
                .map(data -> problem.rows().apply(data, ShuffleKind.NONE))
                .orElseGet(
                    () -> problem.rows().apply(request.data(), shuffle).take(CONFUSION_EXAMPLES));
        var outcome =
            new RunObserver.Outcome(
                problem,
                history,
                Confusion.of(
                    trainer,
                    judged,
                    problem.target(),
                    Math.ceilDiv(request.batchSize(), strategy.replicas())),
                request.heldOut().isPresent() ? "validation" : "training",
                trainer.inputStatistics());
        folder.report().write(observer.report(outcome).getBytes(UTF_8));
        observer.finished(folder.finish(history, problem, request, resumedFrom.get()));
      }
    }
  }

  private Dataset<Batch<Row>> batches(
      InferredProblem problem, DataReader data, ShuffleKind shuffle) {
    return problem.rows().apply(data, shuffle).batch(request.batchSize()).prefetch();
  }

  private Fit fit() {
    Fit fit =
        Fit.epochs(request.epochs())
            .maxSteps(request.steps())
            .checkpoints(folder.checkpoints())
            .tensorBoard(folder.tensorBoard());
    Long every = request.checkpointEvery();
    return every == null ? fit : fit.checkpointEvery(every);
  }

  private Fit withValidation(Fit fit, InferredProblem problem) {
    DataReader heldOut = request.heldOut().orElse(null);
    if (heldOut == null) {
      return fit;
    }
    Dataset<Batch<Row>> batches = batches(problem, heldOut, ShuffleKind.NONE);
    if (batches.take(1).count() == 0) {
      throw heldOut.failure("there are no records");
    }
    return fit.validation(batches);
  }
}
