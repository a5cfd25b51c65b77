package dev.millrace.auto.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.auto.infer.EarlierRun;
import dev.millrace.auto.infer.Notices;
import dev.millrace.engine.group.WorkerGroup;
import dev.millrace.format.UsageException;
import dev.millrace.storage.DataFile;
import dev.millrace.stored.ElementCodec;
import dev.millrace.stored.FileHashes;
import dev.millrace.train.Epoch;
import dev.millrace.train.Fit;
import dev.millrace.train.Strategy;
import dev.millrace.train.Trainer;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.cluster.PeersAccess;
import dev.millrace.train.state.ModelNotes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/// One worker's part in a run of automatic training: it infers the problem, trains, and exports the
/// model.
public record TrainingRun(TrainingRequest request, RunFolder folder, RunObserver observer) {
  /// How many training examples the report measures, if there is no validation data.
  private static final int ASSESSED_EXAMPLES = 5000;

  /// Returns whether there is nothing left to do, and tells the user if so.
  public boolean isFinished() {
    boolean finished = folder.isFinished(request);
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
    // Only the chief needs to see the folder. It tells the others whether the run is finished.
    try (var _ = isChief(strategy) ? folder.lock() : null) {
      if (fromChief(this::begin, strategy)) {
        train(strategy);
      }
    }
  }

  private boolean begin() {
    if (isFinished()) {
      return false;
    }
    folder.begin(request);
    return true;
  }

  private static boolean isChief(Strategy strategy) {
    return strategy.inputContext().worker() == 0;
  }

  /// Returns, on every worker, what the chief finds of an earlier release's run in a folder.
  public static Optional<EarlierRun> earlierRunIn(DataFile folder, Strategy strategy) {
    Optional<EarlierRun> own =
        isChief(strategy) ? RunFolder.earlierRunIn(folder) : Optional.empty();
    byte[] sent =
        ElementCodec.toBytes(
            own.<List<Object>>map(run -> List.of(run.rules(), run.features())).orElse(List.of()));
    return Optional.of(
            (List<?>)
                ElementCodec.fromBytes(PeersAccess.of(Strategy.class, strategy).broadcast(sent)))
        .filter(fields -> !fields.isEmpty())
        .map(fields ->
            new EarlierRun(
                (Integer) fields.getFirst(),
                ((List<?>) fields.getLast()).stream().map(String.class::cast).toList()));
  }

  /// Returns, on every worker, what the chief finds of [RunFolder#versionsIn].
  public static Map<String, String> versionsIn(DataFile folder, Strategy strategy) {
    Map<String, String> own = isChief(strategy) ? RunFolder.versionsIn(folder) : Map.of();
    byte[] sent =
        ElementCodec.toBytes(
            own.entrySet().stream()
                .map(table -> List.of(table.getKey(), table.getValue()))
                .toList());
    return ((List<?>)
            ElementCodec.fromBytes(PeersAccess.of(Strategy.class, strategy).broadcast(sent)))
        .stream()
            .map(table -> (List<?>) table)
            .collect(
                Collectors.toMap(
                    table -> (String) table.getFirst(), table -> (String) table.getLast()));
  }

  /// Returns, on every worker, what `choice` gives on the chief.
  private static boolean fromChief(BooleanSupplier choice, Strategy strategy) {
    byte[] own = {(byte) (isChief(strategy) && choice.getAsBoolean() ? 1 : 0)};
    return PeersAccess.of(Strategy.class, strategy).broadcast(own)[0] == 1;
  }

  private void train(Strategy strategy) {
    var job =
        new TrainingJob(
            request,
            fromChief(() -> folder.wasBegunOpen(request), strategy),
            agreed(strategy),
            observer::surveyedRecord);
    var resumedFrom = new AtomicLong();
    try (Trainer trainer = strategy.trainer(job.model())) {
      List<Epoch> history =
          job.fit(
              trainer,
              fit ->
                  observer.starting(job, inFolder(fit)).onResume(at -> resumedFrom.set(at.step())));
      trainer.export(folder.model());
      if (isChief(strategy)) {
        var assessment =
            new Assessment(
                trainer,
                ModelNotes.of(DataFile.of(folder.model())),
                job.problem(),
                job.validation().orElseGet(() -> job.trainingSample(ASSESSED_EXAMPLES)),
                strategy.replicas(),
                job.validation().isPresent() ? "validation" : "training");
        var outcome =
            new RunObserver.Outcome(
                job, history, job.plan().kept(history), assessment, trainer.inputStatistics());
        folder.report().write(observer.report(outcome).getBytes(UTF_8));
        observer.finished(outcome, folder.finish(outcome, request, resumedFrom.get()));
      }
    }
  }

  /// Returns the workers, once it is certain that all have the same data. Each reads only its share
  /// of that.
  private WorkerGroup agreed(Strategy strategy) {
    Peers peers = PeersAccess.of(Strategy.class, strategy);
    RunIdentity identity = folder.identity();
    if (peers.workers() > 1
        && !peers.allEqual(identity.hash().getBytes(UTF_8))
        && !peers.allEqual(
            (identity.hashWithoutVersions() + contentsOf(identity.files().complete()))
                .getBytes(UTF_8))) {
      throw new UsageException(
          "the workers disagree on the options, or on the files' names or contents; give all the same command and the same data");
    }
    return peers;
  }

  private static List<Long> contentsOf(FileHashes files) {
    return files.contents().isEmpty() ? files.versions() : files.contents();
  }

  private Fit inFolder(Fit fit) {
    Fit saving = fit.checkpoints(folder.checkpoints()).tensorBoard(folder.tensorBoard());
    Long every = request.checkpointEvery();
    return every == null ? saving : saving.checkpointEvery(every);
  }
}
