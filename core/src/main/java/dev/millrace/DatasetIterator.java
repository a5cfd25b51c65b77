package dev.millrace;

import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Iteration;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.stored.PositionMigration;
import dev.millrace.stored.StoredPosition;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Iterator;

/// One pass over a dataset. One thread reads it, and any thread may close it.
///
/// It closes itself at the end and on a failure. Close it yourself when you stop early; one that is
/// merely abandoned, as by `break` in a for-each loop, is closed once it has been collected.
///
/// @param <T> the type of the elements
public final class DatasetIterator<T> implements Iterator<T>, AutoCloseable {
  private static final Cleaner CLEANER = Cleaner.create();

  private final Dataset<T> dataset;
  private volatile Iteration<T> iteration;
  private long epoch;
  private SplitRule splitRule;

  DatasetIterator(Dataset<T> dataset, long epoch) {
    this.dataset = dataset;
    this.epoch = epoch;
    this.splitRule = dataset.settings().splitRule();
    this.iteration = cleaned(dataset.open(epoch, Position.START, splitRule));
  }

  private Iteration<T> cleaned(Iteration<T> pass) {
    // The run's threads hold `pass` but never this handle. Closing waits, so not on the cleaner's
    // one thread.
    Cleaner.Cleanable entry =
        CLEANER.register(
            this,
            () -> {
              if (!pass.isClosed()) {
                Thread.startVirtualThread(pass::close);
              }
            });
    // The entry would keep a closed pass, and for ever if that refers to this handle.
    pass.afterClose(entry::clean);
    return pass;
  }

  /// Returns the place after the elements that [#next] has returned. Work that has run ahead does
  /// not count. It may be called after the end, too.
  ///
  /// @throws IllegalStateException that names a stage which cannot be resumed: `fromStream`, or an
  ///   unordered one
  public InputCheckpoint checkpoint() {
    return new InputCheckpoint(dataset.signature().at(epoch, iteration.position(), splitRule));
  }

  /// Moves to the checkpoint's epoch and place, from where the elements are exactly those that
  /// would have followed. The dataset's next iterator gives the epoch after that one.
  ///
  /// Your functions are taken to be the same as then, and may be called again for earlier elements.
  /// If an earlier release stored the checkpoint, and the order has changed since, its epoch starts
  /// again, with a warning.
  ///
  /// @throws dev.millrace.error.DataException if the checkpoint is of other stages, files or seed;
  ///   nothing changes then
  public void restore(InputCheckpoint checkpoint) {
    StoredPosition place = dataset.signature().fit(checkpoint.content);
    epoch = place.epoch();
    dataset.setNextEpoch(epoch + 1);
    SplitRule own = dataset.settings().splitRule();
    splitRule = own == SplitRule.PATHS_OF_SINGLE_RECORDS ? place.splitRule() : own;
    if (splitRule != own) {
      PositionMigration.reportOtherSides();
    }
    moveTo(place.position());
    if (checkpoint.content.age() == StoredPosition.Age.UNMARKED_VERSION_1
        && !place.isAtStart()
        && opensSeededInnerDataset()) {
      PositionMigration.reportRestart(epoch);
      moveTo(Position.START);
    }
  }

  private void moveTo(Position position) {
    iteration.close();
    iteration = cleaned(dataset.open(epoch, position, splitRule));
  }

  /// Looks at the next element, since only that opens the inner datasets that the position lies in.
  private boolean opensSeededInnerDataset() {
    return dataset.hasInnerDatasets() && hasNext() && iteration.run().usedInnerSeed();
  }

  /// Returns whether there is another element, and waits for it if need be.
  ///
  /// @throws dev.millrace.error.DataException if the next element has failed
  /// @throws java.util.concurrent.CancellationException if the iterator was closed before its end,
  ///   or this thread is interrupted while it waits
  @Override
  public boolean hasNext() {
    try {
      return iteration.hasNext();
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public T next() {
    try {
      return iteration.next();
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /// Returns how many elements [Dataset#skipErrors] has passed over so far in this pass.
  public long skipped() {
    return iteration.skipped();
  }

  /// Returns what each stage has done so far. It may be called from any thread, and after the end.
  /// While Java Flight Recorder runs, the same figures are recorded each second and at the end, as
  /// `dev.millrace.Stage` events.
  public Statistics statistics() {
    return new Statistics(iteration);
  }

  /// Stops all work, waits for it to end, and frees files and buffers. It may be called again.
  @Override
  public void close() {
    iteration.close();
  }
}
