package dev.millrace.loader.lanes;

import dev.millrace.engine.chunk.RowOrigins;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Context;
import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.table.BlockScan;
import dev.millrace.operator.split.Side;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.RecordBatch;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// What the lanes of one pass read from, and the room that they have.
final class LaneSource {
  /// So many requests to a bucket may be in flight.
  private static final int REMOTE_READS = 64;

  /// With no more streams than this, each is read ahead in several requests.
  private static final int FEW_STREAMS = 4;

  /// A window's columns must fit their arrays.
  private static final long LARGEST_WINDOW = 512 << 20;

  /// A file's origin, the key of its rows' random numbers, and the key of their sides.
  private record OfFile(Source source, long key, long sideKey) {}

  final Context context;
  final Geometry geometry;

  /// Gives rows their final form, if they are to be given out in runs, and is null otherwise.
  final @Nullable UnaryOperator<RecordBatch> finish;

  /// How many lanes this rank has.
  final int ownLanes;

  /// Limits how many strands are read, and columns mixed, at once.
  private final Semaphore turns;

  /// Limits how many windows are made at once, since each is held twice over until it is mixed.
  final Semaphore windows;

  private final BlockScan scan;
  private final @Nullable Side side;
  private final long budget;
  private final Map<DataFile, Integer> numbers = new HashMap<>();
  private final Map<DataFile, OfFile> files = new ConcurrentHashMap<>();
  private final AtomicLong heldByReaders = new AtomicLong();

  /// Takes the share of the budget that it may use.
  LaneSource(
      Context context,
      Lanes.Prepared prepared,
      int workers,
      double share,
      @Nullable UnaryOperator<RecordBatch> finish) {
    this.context = context;
    this.scan = prepared.scan();
    this.geometry = prepared.geometry();
    this.finish = finish;
    this.side = prepared.side();
    this.budget = (long) (context.settings().budget() * share);
    this.ownLanes =
        Math.ceilDiv(geometry.lanes(), workers) + (geometry.lanes() % workers == 0 ? 0 : 1);
    boolean remote = scan.files().getFirst().isRemote();
    this.turns = new Semaphore(remote ? REMOTE_READS : cores(), true);
    this.windows =
        new Semaphore(
            1 + Math.max(cores(), remote ? REMOTE_READS / geometry.strandsInLane() : 0), true);
    scan.files().forEach(file -> numbers.putIfAbsent(file, numbers.size()));
  }

  /// Runs tasks on threads of their own, as far as there are turns, and returns their results.
  <T> List<T> inParallel(int tasks, IntFunction<T> task) {
    IntFunction<T> inTurn =
        number -> {
          turns.acquireUninterruptibly();
          long began = System.nanoTime();
          try {
            return task.apply(number);
          } finally {
            context.stage().worked(System.nanoTime() - began);
            turns.release();
          }
        };
    return tasks == 1
        ? List.of(inTurn.apply(0))
        : IntStream.range(0, tasks)
            .boxed()
            .gather(Gatherers.mapConcurrent(tasks, inTurn::apply))
            .toList();
  }

  int cores() {
    return context.settings().pool().threads();
  }

  String stage() {
    return scan.stage();
  }

  void checkOpen() {
    context.run().checkOpen();
    if (Thread.currentThread().isInterrupted()) {
      throw new CancellationException("the iterator is closed");
    }
  }

  /// Returns how much of a window a lane may hold at a time. It has one that it gives out, and
  /// another twice over while it mixes that.
  long roomForWindow() {
    return Math.clamp(budget / 4 / Math.min(geometry.lanes(), ownLanes), 1, LARGEST_WINDOW);
  }

  /// Notes that a reader will stay open between windows, unless there is no room.
  boolean keepReader(long bytes) {
    boolean fits = heldByReaders.addAndGet(bytes) <= Math.min(geometry.readerBytes(), budget / 4);
    heldByReaders.addAndGet(fits ? 0 : -bytes);
    return fits;
  }

  void useReader(long bytes) {
    heldByReaders.addAndGet(-bytes);
  }

  BlockReader open(Block block, long firstRow) {
    return scan.table().read(block, scan.columns(), firstRow);
  }

  @Nullable RecordBatch next(BlockReader reader, int most) throws BadRows {
    boolean few =
        Math.min(geometry.units().size(), ownLanes * geometry.strandsInLane()) <= FEW_STREAMS
            && geometry.units().size() == scan.blocks().size();
    return few
        ? context.allowance().within(() -> Optional.ofNullable(reader.nextCoded(most))).orElse(null)
        : reader.nextCoded(most);
  }

  private OfFile of(DataFile file) {
    OfFile known = files.get(file);
    if (known == null) {
      Source source = scan.sourceOf(file);
      known =
          new OfFile(
              source,
              context.fork(numbers.getOrDefault(file, 0)).key(),
              side == null ? 0 : side.keyOf(source, context.settings().splitRule()));
      files.put(file, known);
    }
    return known;
  }

  RowOrigins originsOf(DataFile file, long first, long @Nullable [] recordNumbers) {
    return new RowOrigins.InFile(of(file).source, of(file).key, first, recordNumbers);
  }

  boolean keepsAll() {
    return side == null;
  }

  /// Returns which of `count` rows are on the wanted side.
  int[] kept(DataFile file, RowOrigins origins, int count) {
    long key = of(file).sideKey;
    var rows = new int[count];
    int kept = 0;
    for (int row = 0; row < count; row++) {
      rows[kept] = row;
      kept += side == null || side.keeps(key, origins.record(row)) ? 1 : 0;
    }
    return kept == count ? rows : Arrays.copyOf(rows, kept);
  }
}
