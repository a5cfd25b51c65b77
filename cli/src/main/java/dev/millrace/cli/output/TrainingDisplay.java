package dev.millrace.cli.output;

import dev.millrace.auto.infer.InferredProblem;
import dev.millrace.auto.run.RunFolder;
import dev.millrace.auto.run.RunObserver;
import dev.millrace.auto.run.TrainingRequest;
import dev.millrace.format.ShuffleKind;
import dev.millrace.train.Fit;
import dev.millrace.train.Progress;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/// Shows a run of `train`: the features, a progress bar, each epoch, and the result.
public final class TrainingDisplay implements RunObserver, AutoCloseable {
  private final TrainingRequest request;
  private final RunFolder folder;
  private final Terminal terminal;
  private final Meter surveyed;

  public TrainingDisplay(TrainingRequest request, RunFolder folder, Terminal terminal) {
    this.request = request;
    this.folder = folder;
    this.terminal = terminal;
    this.surveyed = new Meter(terminal, "records surveyed", 0);
  }

  @Override
  public void surveyedRecord() {
    surveyed.add(1);
  }

  @Override
  public Fit starting(InferredProblem problem, ShuffleKind shuffle, Fit fit) {
    terminal.message(
        String.format(
            Locale.ROOT,
            "%,d examples in %,d %s file(s), shuffled %s",
            problem.examples(),
            request.data().files().size(),
            request.data().format().name(),
            switch (shuffle) {
              case GLOBAL -> "globally";
              case BLOCKS -> "in blocks";
              default -> "through a buffer, since they have no index";
            }));
    featureTable(problem).forEach(line -> terminal.message("  " + line));
    long total =
        (long)
            Math.min(
                (double) request.epochs() * problem.examples(),
                (double) request.steps() * request.batchSize());
    var meter = new Meter(terminal, "examples", total);
    var countedInEpoch = new AtomicLong();
    return fit.onResume(
            at -> {
              countedInEpoch.set(at.score().examples());
              meter.startAt((at.epoch() - 1) * problem.examples() + at.score().examples());
              terminal.message("resuming after step " + at.step());
            })
        .onStep(now ->
            meter.add(
                now.score().examples() - countedInEpoch.getAndSet(now.score().examples()),
                () -> ", " + waiting(now) + ", epoch " + now.epoch() + ", " + now.score()))
        .onEpoch(epoch -> {
          countedInEpoch.set(0);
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

  private static List<String> featureTable(InferredProblem problem) {
    var table = new TextTable("feature", "type", "shape", "use");
    problem
        .uses()
        .forEach(
            feature -> table.add(feature.name(), feature.type(), feature.shape(), feature.use()));
    return table.lines();
  }

  @Override
  public String report(Outcome outcome) {
    return new TrainingReport(
            String.join(", ", request.data().paths()),
            featureTable(outcome.problem()),
            outcome.history(),
            outcome.problem().target().classes(),
            outcome.confusion(),
            outcome.confusionOn(),
            outcome.input())
        .html();
  }

  @Override
  public void finished(Map<String, @Nullable Object> metrics) {
    terminal.result(Json.line(metrics));
    terminal.message("wrote " + folder.model() + " and " + folder.report());
  }

  @Override
  public void close() {
    terminal.hideBar();
  }
}
