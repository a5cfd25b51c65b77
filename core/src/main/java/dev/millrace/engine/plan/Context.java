package dev.millrace.engine.plan;

import dev.millrace.engine.audit.Audit;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Fault;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.memory.Allowance;
import dev.millrace.engine.memory.Budget;
import dev.millrace.engine.random.Keys;
import dev.millrace.engine.stage.StageState;
import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// What a cursor is opened with: the state of the pass, the random key, and what later stages ask
/// of it.
///
/// A context never changes once it is in use. Each `with` method returns a changed copy for the
/// stage's inputs.
public final class Context {
  /// Tells the inputs of one stage apart. The inner datasets of an interleave share a branch, but
  /// may be of different kinds.
  private record InputKey(int branch, Class<?> operator, Concurrency concurrency) {}

  private final RunState run;
  private StageState stage;
  private long seed;

  /// A hash of the epoch, of the branches that lead here, and of the outer element inside a
  /// `flatMap`.
  private long key;

  /// Like `key`, but the same in all the shards of a worker's share.
  private long epochKey;

  private boolean inShard;

  /// 0, or a hash that gives the random maps on one side of a `zip` their own numbers.
  private long draws;

  private boolean skipsErrors;
  private boolean stacksRows;
  private @Nullable HandOver handOver;

  /// Inside a `flatMap`, a chunk with the one element that the inner dataset was made from.
  private @Nullable Chunk<?> outer;

  private @Nullable InnerRandomness innerRandomness;
  private @Nullable Audit audit;
  private @Nullable SplitGuard splitGuard;

  Context(RunState run, StageState stage, long epoch) {
    this.run = run;
    this.stage = stage;
    this.seed = run.settings.seed();
    this.key = Keys.of(epoch);
    this.epochKey = key;
  }

  private Context(Context from) {
    run = from.run;
    stage = from.stage;
    seed = from.seed;
    key = from.key;
    epochKey = from.epochKey;
    inShard = from.inShard;
    draws = from.draws;
    skipsErrors = from.skipsErrors;
    stacksRows = from.stacksRows;
    handOver = from.handOver;
    outer = from.outer;
    innerRandomness = from.innerRandomness;
    audit = from.audit;
    splitGuard = from.splitGuard;
  }

  private Context with(Consumer<Context> change) {
    var copy = new Context(this);
    change.accept(copy);
    return copy;
  }

  public RunState run() {
    return run;
  }

  public StageState stage() {
    return stage;
  }

  public Settings settings() {
    return run.settings;
  }

  /// Rewrites and opens the plan of input number `branch`.
  public <T> Cursor<T> open(int branch, Plan<T> plan, Position from) {
    Plan<T> best = settings().rewrites() ? plan.rewritten() : plan;
    var next = new Context(this);
    next.stage =
        stage.input(
            new InputKey(branch, best.getClass(), best.concurrency()), () -> newStage(best));
    next.splitGuard = splitGuard == null ? null : splitGuard.below(best);
    Cursor<T> cursor = best.open(next, from);
    cursor.isStageOutput = true;
    return cursor;
  }

  private StageState newStage(Plan<?> plan) {
    return new StageState(
        stage,
        plan.describe(),
        settings().maxChunk(),
        run.limitsOf(plan.limitOwner()),
        plan::speedAdvice);
  }

  // Randomness.

  public long seed() {
    return seed;
  }

  public long key() {
    return key;
  }

  public Context withKey(long newKey) {
    return with(next -> next.key = newKey);
  }

  /// Returns the context of one epoch or one branch, whose random numbers are its own.
  public Context fork(long index) {
    return with(next -> {
      next.key = Keys.mix(key, index);
      next.epochKey = Keys.mix(epochKey, index);
    });
  }

  /// Returns a context whose random maps draw other numbers, while its shuffles stay as they are.
  public Context withOwnDraws(long side) {
    return with(next -> next.draws = Keys.of(draws, side));
  }

  /// Returns the context in which a cache is filled, which is the same whichever pass fills it.
  public Context firstEpoch() {
    return with(next -> {
      next.key = Keys.of(0);
      next.draws = 0;
    });
  }

  /// Returns the context of an inner dataset that has a seed of its own. Both seeds then count.
  public Context withInnerSeed(long innerSeed) {
    run.noteInnerSeed();
    return with(next -> next.seed = Keys.of(seed, innerSeed));
  }

  /// Returns the seed of the random maps' draws.
  public long drawSeed() {
    return draws == 0 ? seed : Keys.mix(draws, seed);
  }

  /// Returns the key of a random stage's draws: the seeds, the epoch and the stage's number, hashed
  /// together.
  public long randomKey(long stageSeed, int randomStage) {
    return Keys.of(seed, stageSeed, key, randomStage);
  }

  // Errors.

  /// Returns whether a later stage skips errors, so that a failed element travels on as a [Fault].
  public boolean skipsErrors() {
    return skipsErrors;
  }

  public Context withSkipsErrors(boolean skipping) {
    return with(next -> next.skipsErrors = skipping);
  }

  /// Returns the fault that stands for `failure`, or throws the failure if it cannot be skipped.
  public Fault fault(DataException failure) {
    if (!skipsErrors || failure instanceof StorageException) {
      throw failure;
    }
    return new Fault(failure);
  }

  // Shards.

  /// Returns this context with the key that all the shards of a worker's share have in common.
  public Context acrossShards() {
    return inShard ? withKey(epochKey) : this;
  }

  /// Returns the context of one shard of a worker's share.
  public Context forShard(int shard) {
    return with(next -> {
      next.key = Keys.mix(key, shard);
      next.inShard = true;
    });
  }

  /// If this stage is one of several copies, one in each shard, returns a key that they share in
  /// this epoch.
  public OptionalLong keyAcrossShards() {
    return inShard ? OptionalLong.of(epochKey) : OptionalLong.empty();
  }

  // Inner datasets.

  /// Returns the context of the dataset `inner`, which was made from the one element of `element`.
  ///
  /// @param seen where to note whether that dataset is random
  public Context inside(Chunk<?> element, Plan<?> inner, InnerRandomness seen) {
    // A nested flatMap is itself made anew for each element, so the outermost one keeps the notes.
    InnerRandomness outermost = innerRandomness != null ? innerRandomness : seen;
    outermost.note(inner);
    if (splitGuard != null) {
      splitGuard.checkInner(inner);
    }
    var next = new Context(this);
    next.key = element.key(0);
    next.outer = element;
    next.inShard = false;
    next.innerRandomness = outermost;
    return next;
  }

  /// Returns how many cores a reader may use for one file. An interleave shares them among the
  /// files that it reads at once.
  public int coresForEachFile() {
    int files = outer == null ? 1 : Math.max(1, stage.innerDatasetsDownstream());
    return Math.ceilDiv(settings().pool().threads(), files);
  }

  /// Returns the most elements in a reader's chunk. Files that are read side by side get shorter
  /// chunks, down to a quarter, since the garbage collector has to copy all that they hold.
  public int maxRead() {
    return Math.ceilDiv(
        settings().maxChunk(),
        outer == null ? 1 : Math.clamp(stage.innerDatasetsDownstream(), 1, 4));
  }

  /// Adds element `index` of the in-memory source `source`. In an inner dataset it takes the origin
  /// of the outer element.
  public void addMade(Plan<?> source, Chunk<?> out, Object value, long index) {
    Source origin =
        audit != null
            ? audit.sourceOf(source, outer, index)
            : outer != null ? outer.source(0) : Source.MEMORY;
    out.add(
        value,
        origin,
        outer == null ? index : outer.record(0),
        outer == null ? 0 : outer.offset(0),
        Keys.mix(key, index));
  }

  // Checks by later stages.

  /// Returns the audit that a later stage makes, or null.
  public @Nullable Audit audit() {
    return audit;
  }

  public Context withAudit(@Nullable Audit other) {
    return with(next -> next.audit = other);
  }

  /// Returns the context of the input of a `split`.
  public Context underSplit() {
    return splitGuard != null ? this : with(next -> next.splitGuard = new SplitGuard(null));
  }

  // Memory.

  /// Returns whether a later stage copies the rows into batches. Until then they may be views,
  /// which keep their neighbours in memory.
  public boolean stacksRows() {
    return stacksRows;
  }

  public Context withStacksRows(boolean stacks) {
    return with(next -> next.stacksRows = stacks);
  }

  /// Returns what the batches will be handed to, or null if they stay on the heap.
  public @Nullable HandOver handOver() {
    return handOver;
  }

  public Context withHandOver(HandOver memory) {
    return with(next -> next.handOver = memory);
  }

  public Allowance allowance() {
    return new Allowance(run.budget, stage);
  }

  /// Opens the account of a buffer that cannot shrink.
  ///
  /// @param fix what the user can do if the buffer does not fit
  public Budget.Holding holding(String name, String fix) {
    return run.budget.holding(stage, name, fix);
  }
}
