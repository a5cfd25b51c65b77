package dev.millrace.engine;

import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import org.jspecify.annotations.Nullable;

/// What a cursor is opened with.
///
/// @param key the hash of the epoch, and of the outer element when inside a `flatMap`
/// @param draws 0, or a hash that gives the random maps of one side of a `zip` their own numbers
/// @param tolerant whether a stage downstream skips errors, so that they travel as [Fault]s
/// @param outer the element whose inner dataset this is, whose origin in-memory sources inherit
/// @param ledger where readers note their records, if a stage downstream audits them
public record Context(
    Run run,
    Stage stage,
    long key,
    long draws,
    boolean tolerant,
    @Nullable Chunk<?> outer,
    @Nullable Ledger ledger) {
  public Context withLedger(Ledger audit) {
    return new Context(run, stage, key, draws, tolerant, outer, audit);
  }

  /// Returns a context whose random maps draw other numbers, and whose shuffles do not.
  public Context withOwnDraws(long side) {
    return new Context(run, stage, key, Keys.of(draws, side), tolerant, outer, ledger);
  }

  /// Returns the context in which a cache is filled, which is the same whichever pass fills it.
  public Context firstEpoch() {
    return new Context(run, stage, Keys.of(0), 0, tolerant, outer, ledger);
  }

  /// Returns the seed of the random maps' draws.
  public long drawSeed() {
    return draws == 0 ? settings().seed() : Keys.mix(draws, settings().seed());
  }

  public Settings settings() {
    return run.settings;
  }

  public Budget budget() {
    return run.budget;
  }

  /// Opens the account of a buffer that cannot give way.
  ///
  /// @param cure what the user can do if it does not fit
  public Budget.Holding holding(String name, String cure) {
    return run.budget.holding(stage, name, cure);
  }

  /// Returns whether an interleave downstream already reads a file for each core.
  public boolean isOneOfMany() {
    for (Stage next = stage.consumer; outer != null && next != null; next = next.consumer) {
      if (next.lanes >= settings().pool().threads()) {
        return true;
      }
    }
    return false;
  }

  /// Returns the most elements in a reader's chunk. Files that are read at once get shorter ones,
  /// down to a quarter, since the collector copies all that they hold ahead.
  public int maxRead() {
    int lanes = 1;
    for (Stage next = stage.consumer; outer != null && next != null; next = next.consumer) {
      lanes = Math.max(lanes, next.lanes);
    }
    return Math.ceilDiv(settings().maxChunk(), Math.min(lanes, 4));
  }

  /// Says how many of this stage's inner datasets will be read at once.
  public void declareLanes(int lanes) {
    stage.lanes = lanes;
  }

  /// Returns the context of one epoch or one branch, whose randomness is its own.
  public Context fork(long index) {
    return withKey(Keys.mix(key, index));
  }

  public Context withKey(long newKey) {
    return new Context(run, stage, newKey, draws, tolerant, outer, ledger);
  }

  public Context withTolerance(boolean skipping) {
    return new Context(run, stage, key, draws, skipping, outer, ledger);
  }

  /// Returns the context of the dataset that was made from the one element of `element`.
  public Context inside(Chunk<?> element) {
    return new Context(run, stage, element.key(0), draws, tolerant, element, ledger);
  }

  /// Returns the key of a random stage's draws: (seed, epoch, stage) hashed together.
  public long randomKey(long seed, int randomStage) {
    return Keys.of(settings().seed(), seed, key, randomStage);
  }

  /// Returns the fault that stands for `failure`, or throws it if it cannot be skipped.
  public Fault fault(DataException failure) {
    if (!tolerant || failure instanceof StorageException) {
      throw failure;
    }
    return new Fault(failure);
  }

  /// Adds element number `index` of an in-memory source.
  public void addMade(Chunk<?> out, Object value, long index) {
    if (outer == null) {
      out.add(value, Source.MEMORY, index, 0, Keys.mix(key, index));
    } else {
      out.add(value, outer.source(0), outer.record(0), outer.offset(0), Keys.mix(key, index));
    }
  }

  /// Rewrites and opens the plan of input number `branch`.
  public <T> Cursor<T> open(int branch, Plan<T> plan, Position from) {
    Plan<T> best = settings().rewrites() ? plan.rewritten() : plan;
    Cursor<T> cursor =
        best.open(
            new Context(run, stage.input(branch, best), key, draws, tolerant, outer, ledger), from);
    cursor.isStageOutput = true;
    return cursor;
  }
}
