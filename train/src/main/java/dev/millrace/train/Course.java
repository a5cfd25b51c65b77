package dev.millrace.train;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.InputCheckpoint;
import dev.millrace.ShardPolicy;
import dev.millrace.Share;
import dev.millrace.bridge.Datasets;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.lock.FolderLock;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.tensor.Row;
import dev.millrace.train.cluster.Peers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One call of `fit`: its epochs, steps and checkpoints.
///
/// Before each step the workers tell each other whether they have data, how many rows, and whether
/// to save or to stop. So all take the same steps, and one whose data has ended adds no weight.
final class Course implements AutoCloseable {
  private static final long SAVE_NANOS = TimeUnit.MINUTES.toNanos(1);

  /// Fewer rows than this for each replica suggest a batch size that was meant for one.
  private static final int SMALL_SHARE = 32;

  private static final System.Logger LOG = System.getLogger("dev.millrace");

  private final Trainer trainer;
  private final DistributedDataset<Row> data;
  private final String label;
  private final Fit fit;
  private final @Nullable FolderLock lock;
  private final Peers peers;
  private final String identity;
  private final @Nullable CheckpointFolder folder;
  private final @Nullable Termination termination;
  private final Optional<TensorBoard> board;
  private final List<Epoch> history = new ArrayList<>();
  private List<FloatTensor> best = List.of();
  private Progress progress;
  private long taken;
  private @Nullable Stager input;
  private @Nullable InputCheckpoint position;
  private boolean freshPass;
  private boolean announced;
  private boolean unsaved;
  private long savedAt = System.nanoTime();

  Course(Trainer trainer, DistributedDataset<Row> data, String label, Fit fit) {
    this.trainer = trainer;
    this.data = data;
    this.label = label;
    this.fit = fit;
    this.peers = data.strategy.peers;
    this.identity =
        trainer.identity()
            + ", label '"
            + label
            + "'"
            + (fit.classWeights.isEmpty()
                ? ""
                : ", class weights " + new TreeMap<>(fit.classWeights))
            + (fit.stepsPerEpoch == Long.MAX_VALUE
                ? ""
                : ", epochs of " + fit.stepsPerEpoch + " steps");
    this.folder = fit.checkpoints == null ? null : new CheckpointFolder(fit.checkpoints);
    this.board =
        Optional.ofNullable(fit.tensorBoard).filter(_ -> peers.isChief()).map(TensorBoard::new);
    this.lock =
        folder != null && peers.isChief() ? FolderLock.take(folder.folder(), "training") : null;
    this.termination = folder == null ? null : new Termination();
    this.progress = Progress.start(trainer.epochs + 1, trainer.steps);
  }

  List<Epoch> run() {
    requireAgreement();
    if (folder == null || !resume(folder)) {
      open(data.shares.iterator(trainer.passes++));
      freshPass = true;
    }
    Dataset<Batch<Row>> validation =
        fit.validation == null ? null : trainer.asBegun(fit.validation);
    Epoch unfinished = null;
    boolean stop = false;
    while (!stop
        && history.size() < fit.epochs
        && !isStale()
        && (taken > 0 || progress.step() < fit.maxSteps)) {
      boolean whole = takeSteps();
      var epoch = new Epoch(progress, validation == null ? null : validate(validation));
      trainer.epochs = progress.epoch();
      if (whole) {
        finish(epoch);
      } else {
        unfinished = epoch;
      }
      fit.onEpoch.accept(epoch);
      stop = peers.sum(fit.stop.test(epoch) ? 1 : 0)[0] > 0 || !whole;
    }
    save();
    if (progress.step() > 0) {
      Divergence.requireFinite(trainer.weights(), "training has failed");
    }
    if (!best.isEmpty()
        && (unfinished == null
            || unfinished.watchedLoss() >= history.get(bestEpoch()).watchedLoss())) {
      trainer.built().assign(best);
    }
    return Stream.concat(history.stream(), Stream.ofNullable(unfinished)).toList();
  }

  private Score validate(Dataset<Batch<Row>> batches) {
    Score score = trainer.evaluate(batches, label, this::stopIfAsked);
    if (!Double.isFinite(score.loss())) {
      throw new ArithmeticException(
          "the validation loss is "
              + score.loss()
              + " after step "
              + progress.step()
              + ": the validation data holds very large values, or the learning rate is too high");
    }
    return score;
  }

  private void requireAgreement() {
    String own =
        identity
            + ", "
            + List.of(
                fit.epochs,
                fit.maxSteps,
                fit.patience,
                fit.checkpointEvery,
                folder != null,
                fit.validation != null);
    List<byte[]> all = peers.allGather(own.getBytes(UTF_8));
    for (int worker = 1; worker < all.size(); worker++) {
      if (!Arrays.equals(all.get(worker), all.getFirst())) {
        throw new DataException(
            "worker "
                + worker
                + " trains "
                + new String(all.get(worker), UTF_8)
                + ", but the chief trains "
                + new String(all.getFirst(), UTF_8));
      }
    }
    data.requireAgreement(trainer.passes);
  }

  private void open(DatasetIterator<Share<Row>> pass) {
    if (input != null) {
      input.close();
    }
    position = folder == null ? null : pass.checkpoint();
    input = new Stager(pass, trainer, label, fit.classWeights, folder != null);
  }

  /// Takes the rest of an epoch's steps, and returns false if `maxSteps` came first.
  private boolean takeSteps() {
    while (taken < fit.stepsPerEpoch) {
      if (progress.step() >= fit.maxSteps) {
        return false;
      }
      if (step()) {
        freshPass = false;
      } else if (taken > 0) {
        return true;
      } else if (freshPass) {
        throw new DataException("the training data has no batches");
      } else {
        open(data.shares.iterator(trainer.passes++));
        freshPass = true;
      }
    }
    return true;
  }

  /// Takes one step, or returns false if the pass has ended on every worker.
  private boolean step() {
    long began = System.nanoTime();
    Stager stager = requireNonNull(input);
    Stager.Item item = stager.next().orElse(null);
    long waited = System.nanoTime() - began;
    try {
      boolean due =
          fit.checkpointEvery == 0 && peers.isChief() && System.nanoTime() - savedAt > SAVE_NANOS;
      List<double[]> all =
          peers.allGather(
              item == null ? 0 : 1,
              item == null ? 0 : item.batch().size(),
              due ? 1 : 0,
              isAskedToStop() ? 1 : 0);
      if (total(all, 3) > 0) {
        throw stopped();
      }
      if (total(all, 2) > 0) {
        save();
      }
      long rows = total(all, 1);
      if (rows > 0) {
        announce(rows);
        item = item != null ? item : stager.idle();
        // Rows of workers that do not divide one batch follow each other.
        long shift =
            data.separate || data.strategy.policy == ShardPolicy.OFF
                ? total(all.subList(0, peers.worker()), 1)
                : 0;
        advance(train(item, rows, shift), began, waited);
      }
      position = item != null && item.after() != null ? item.after() : position;
      if (rows > 0) {
        fit.onStep.accept(progress);
        if (fit.checkpointEvery > 0 && progress.step() % fit.checkpointEvery == 0) {
          save();
        }
      }
      return total(all, 0) > 0;
    } finally {
      if (item != null) {
        item.staged().close();
      }
    }
  }

  private static long total(List<double[]> ofWorkers, int index) {
    return (long) ofWorkers.stream().mapToDouble(numbers -> numbers[index]).sum();
  }

  private void advance(Score score, long began, long waited) {
    progress = progress.plus(score, System.nanoTime() - began, waited);
    trainer.steps = progress.step();
    taken++;
    unsaved = true;
  }

  private Score train(Stager.Item item, long rows, long shift) {
    try {
      return item.staged().train(progress.step() + 1, rows, shift);
    } catch (NotFiniteException e) {
      Replicas model = trainer.built();
      throw Divergence.of(
          e.getMessage() + " at step " + (progress.step() + 1),
          item.batch(),
          name -> name.equals(label) || model.reads(name),
          model::takesNaN,
          peers);
    }
  }

  private void announce(long rows) {
    int replicas = data.strategy.replicas();
    if (!announced && replicas > 1 && peers.isChief()) {
      long each = Math.ceilDiv(rows, replicas);
      LOG.log(
          System.Logger.Level.INFO,
          "the global batch of "
              + rows
              + " gives up to "
              + each
              + " rows to each of "
              + replicas
              + " replicas on "
              + peers.workers()
              + " worker(s)");
      if (each < SMALL_SHARE && !data.strategy.scaled) {
        LOG.log(
            System.Logger.Level.WARNING,
            "the batch size is global, and looks unscaled: for "
                + rows
                + " rows on each replica it must be "
                + rows * replicas);
      }
    }
    announced = true;
  }

  private void finish(Epoch epoch) {
    history.add(epoch);
    board.ifPresent(events -> events.add(epoch));
    progress = Progress.start(progress.epoch() + 1, progress.step());
    taken = 0;
    unsaved = true;
    if (fit.bestWeights && bestEpoch() == history.size() - 1) {
      best = trainer.weights();
    }
  }

  private int bestEpoch() {
    return IntStream.range(0, history.size())
        .boxed()
        .min(Comparator.comparingDouble(i -> history.get(i).watchedLoss()))
        .orElse(0);
  }

  private boolean isStale() {
    return fit.patience < history.size() && history.size() - 1 - bestEpoch() >= fit.patience;
  }

  private boolean isAskedToStop() {
    return termination != null && termination.isAsked();
  }

  /// Lets a lone worker stop in the middle of a long evaluation.
  private void stopIfAsked() {
    if (peers.workers() == 1 && isAskedToStop()) {
      throw stopped();
    }
  }

  private CancellationException stopped() {
    save();
    return new CancellationException(
        "training was told to stop after step " + progress.step() + ", and resumes from there");
  }

  private void save() {
    savedAt = System.nanoTime();
    board.ifPresent(TensorBoard::flush);
    if (folder == null || position == null || !unsaved) {
      return;
    }
    List<InputCheckpoint> inputs =
        peers.allGather(position.toBytes()).stream().map(InputCheckpoint::fromBytes).toList();
    Divergence.requireFinite(trainer.weights(), "no checkpoint is written");
    if (lock != null) {
      lock.requireHeld();
      folder.write(
          new Checkpoint(
              identity,
              progress,
              taken,
              history,
              data.separate ? inputs : List.of(InputCheckpoint.merge(inputs)),
              trainer.sample(),
              trainer.built().state(),
              best),
          fit.keptCheckpoints);
    }
    var _ = peers.sum(0); // Nobody tells of a checkpoint, or leaves, before it is there.
    unsaved = false;
    fit.onCheckpoint.accept(progress);
  }

  /// The chief reads the checkpoint, and sends it to the others.
  private boolean resume(CheckpointFolder from) {
    List<byte[]> own = peers.isChief() ? from.newest() : List.of();
    List<byte[]> frames =
        IntStream.range(0, (int) peers.sum(own.size())[0])
            .mapToObj(i -> peers.broadcast(peers.isChief() ? own.get(i) : new byte[0]))
            .toList();
    if (frames.isEmpty()) {
      return false;
    }
    Checkpoint saved = Checkpoint.of(frames);
    if (saved.identity().equals(identity)
        && Datasets.adoptFirstRelease(
            data.shares, saved.inputs().get(Math.min(peers.worker(), saved.inputs().size() - 1)))) {
      trainer.begunByFirstRelease = true;
      LOG.log(
          System.Logger.Level.WARNING,
          "Millrace 0.1.0 began this run, so its training and validation data keep the files, columns and split that they had there");
    }
    DatasetIterator<Share<Row>> pass = data.shares.iterator(0);
    try {
      if (!saved.identity().equals(identity)) {
        throw new DataException("the checkpoint is of another model: " + saved.identity());
      }
      if (saved.inputs().size() != (data.separate ? peers.workers() : 1)) {
        throw new DataException(
            "the checkpoint is of "
                + saved.inputs().size()
                + " input pipeline(s), which only as many workers can resume");
      }
      pass.restore(saved.inputs().get(data.separate ? peers.worker() : 0));
    } catch (DataException e) {
      pass.close();
      throw new DataException(
          e.problem() + ". Nothing was changed; choose another folder, or remove this one",
          Origin.ofFile(from.folder().path()),
          null,
          e);
    }
    open(pass);
    trainer.build(saved.sample(), label);
    trainer.built().restore(saved.state());
    progress = saved.progress();
    taken = saved.taken();
    history.addAll(saved.history());
    best = fit.bestWeights ? saved.best() : List.of();
    trainer.steps = progress.step();
    trainer.epochs = progress.epoch() - 1;
    trainer.passes = saved.inputs().getFirst().epoch() + 1;
    fit.onResume.accept(progress);
    return true;
  }

  @Override
  public void close() {
    if (input != null) {
      trainer.inputStatistics = input.statistics();
      input.close();
    }
    if (lock != null) {
      lock.close();
    }
    if (termination != null) {
      termination.close();
    }
  }
}
