package dev.millrace.loader.lanes;

import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.SplitRule;
import dev.millrace.format.table.BlockScan;
import dev.millrace.format.table.DataSource;
import dev.millrace.loader.balance.Balance;
import dev.millrace.loader.balance.ClassCensus;
import dev.millrace.loader.counts.CountedBlock;
import dev.millrace.loader.counts.Counts;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.counts.SeekableCopies;
import dev.millrace.loader.counts.Sortedness;
import dev.millrace.operator.split.Side;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Schema;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/// Some columns of a table, ready to be shuffled in lanes. What that needs is found out on first
/// use, and kept.
public final class Lanes {
  /// The blocks as they are read, and how they are cut.
  ///
  /// @param side that of the rows that a lane must keep, or null for all
  /// @param classes null unless they are balanced
  record Prepared(
      BlockScan scan,
      Geometry geometry,
      @Nullable Side side,
      Sortedness sorted,
      @Nullable ClassCensus classes) {}

  private final @Nullable Side side;
  private final @Nullable Balance balance;
  final int batchSize;
  final double share;
  private final long windowsBytes;
  private final DataSource data;
  private final Schema columns;
  private final ReentrantLock preparing = new ReentrantLock();
  private final Map<SplitRule, Prepared> prepared = new ConcurrentHashMap<>();

  /// Takes the rows on `side`, or all if that is null, for batches of which they are `share`.
  public Lanes(
      DataSource data,
      Schema columns,
      @Nullable Side side,
      int batchSize,
      double share,
      long windowsBytes,
      @Nullable Balance balance) {
    this.balance = balance;
    this.windowsBytes = windowsBytes;
    this.data = data;
    this.columns = columns;
    this.side = side;
    this.batchSize = batchSize;
    this.share = share;
  }

  List<DataFile> files() {
    return data.files();
  }

  /// The columns decide how large a row is, and so the order. A struct counts as its fields.
  String id() {
    return "lanes("
        + batchSize
        + (share == 1 ? "" : ", " + share)
        + ", "
        + columns.flattened().names()
        + ")"
        + (side == null ? "" : " of " + side.id())
        + data.fileSet().choice()
        + (balance == null ? "" : balance.id());
  }

  String describe() {
    return data.stageName() + " in lanes" + (balance == null ? "" : "," + balance.id());
  }

  private BlockScan scanOf(DataSource source) {
    return new BlockScan(
        source.table(),
        columns,
        source.stageName(),
        source.files(),
        source.table().blocks(columns.flattened()));
  }

  /// Returns the number of rows, which needs no more than their counts.
  public long rows(SplitRule rule, Ranks ranks) {
    Prepared known = prepared.get(rule);
    return known != null
        ? known.geometry.rows()
        : Counts.of(data, scanOf(data), side, rule, ranks).stream()
            .mapToLong(CountedBlock::rows)
            .sum();
  }

  /// Finds out all that a pass needs, and returns the number of lanes.
  public int prepare(SplitRule rule, Ranks ranks) {
    return prepared(rule, ranks).geometry.lanes();
  }

  /// Returns the blocks as they are read. Those of sorted, compressed files are read from copies.
  public BlockScan scan(SplitRule rule, Ranks ranks) {
    return prepared(rule, ranks).scan;
  }

  Prepared prepared(SplitRule rule, Ranks ranks) {
    preparing.lock();
    try {
      return prepared.computeIfAbsent(rule, _ -> find(rule, ranks));
    } finally {
      preparing.unlock();
    }
  }

  private Prepared find(SplitRule rule, Ranks ranks) {
    BlockScan scan = scanOf(data);
    List<CountedBlock> blocks = Counts.of(data, scan, side, rule, ranks);
    long bytes = blocks.stream().mapToLong(CountedBlock::size).sum();
    // Data that the windows hold whole is mixed however it lies.
    Sortedness sorted =
        bytes <= Geometry.windowsBytes(windowsBytes, share)
            ? Sortedness.NONE
            : Sortedness.of(data, blocks, windowsBytes, ranks);
    if (sorted.withinBlocks()
        && isStreamed(blocks)
        && (blocks.size() < Geometry.ENOUGH_STRANDS || sorted.inStep())) {
      DataSource copies = SeekableCopies.of(data, bytes, ranks);
      scan = scanOf(copies);
      blocks = Counts.of(copies, scan, side, rule, ranks);
      // A copy that is smaller than a seek is no stream, though it is read whole.
      if (blocks.stream()
          .map(counted -> counted.block().costs())
          .allMatch(costs -> costs.seekBytes() == costs.storedBytes())) {
        throw SeekableCopies.refusal(data, "nor could a copy of them be read in another order");
      }
    }
    return new Prepared(
        scan,
        Geometry.of(blocks, sorted, batchSize, share, windowsBytes),
        side,
        sorted,
        balance == null ? null : balance.count(scan, blocks, side, rule, ranks));
  }

  /// Returns the blocks of the pass that has a random key. They hold as many rows in every pass.
  Prepared ofPass(Prepared all, long key) {
    if (all.classes == null) {
      return all;
    }
    ClassCensus.Pass pass = all.classes.pass(key);
    return new Prepared(
        pass.scan(),
        Geometry.of(pass.blocks(), all.sorted, batchSize, share, windowsBytes),
        null,
        all.sorted,
        null);
  }

  private static boolean isStreamed(List<CountedBlock> blocks) {
    return blocks.stream()
        .map(counted -> counted.block().costs())
        .noneMatch(costs -> costs.canSeek() || costs.byColumn());
  }

  /// Returns the rows in a new order for each epoch.
  public Plan<SharedRows.Place> plan() {
    return new LanesPlan(this, 0, 1);
  }
}
