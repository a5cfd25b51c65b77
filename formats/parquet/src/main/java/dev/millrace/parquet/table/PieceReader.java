package dev.millrace.parquet.table;

import dev.millrace.engine.async.Job;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.SizeEstimator;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.memory.Budget;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.threads.Futures;
import dev.millrace.engine.tuning.ChunkSizer;
import dev.millrace.error.StorageException;
import dev.millrace.parquet.page.DamagedRows;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Makes the jobs that decode one [Piece].
///
/// A job decodes a window of about a megabyte. It has one task for each [Lane], and a lane's task
/// waits only for that lane's task of the window before. So the columns of one large row group are
/// decoded side by side, and so are different row groups.
final class PieceReader implements AutoCloseable {
  /// A block has about this much of each column. Smaller blocks would cost more objects, and larger
  /// ones would pin more memory in a shuffle.
  private static final int BLOCK_COLUMN_BYTES = 16 << 10;

  private static final int MOST_BLOCK_ROWS = 1024;

  /// So many requests to a bucket may be in flight for one row group.
  private static final int REMOTE_LANES = 16;

  /// A piece smaller than this is not worth several tasks.
  private static final int SMALL_PIECE = 256 << 10;

  /// Rows that cannot be read.
  record Lost(long firstRecord, long count, String problem) {}

  /// What a job has made.
  ///
  /// @param parts a [ColumnBlock] or a [Lost] for each run of rows
  record Window(Projection.Group group, List<Object> parts, long bytes)
      implements SizeEstimator.Weighed {}

  private final Context context;
  private final Projection projection;
  private final Piece piece;
  private final boolean readsOn;
  private final Runnable onFull;
  private final int blockRows;
  private final int windowRows;
  private final List<LaneState> lanes;
  private final AtomicLong jobsLeft;
  private @Nullable GroupFile file;
  private boolean closed;
  private long next;

  /// Makes a reader, which opens nothing yet.
  ///
  /// @param onFull is called when the budget has no room to keep pages between windows
  PieceReader(
      Context context, Projection projection, Piece piece, boolean readsOn, Runnable onFull) {
    this.context = context;
    this.projection = projection;
    this.piece = piece;
    this.readsOn = readsOn;
    this.onFull = onFull;
    this.next = piece.from();
    Projection.Group group = piece.group();
    int columns = projection.names().size();
    blockRows = (int) Math.min(MOST_BLOCK_ROWS, group.rowsIn((long) BLOCK_COLUMN_BYTES * columns));
    windowRows = blockRows * (int) Math.max(1, group.rowsIn(ChunkSizer.CHUNK_BYTES) / blockRows);
    jobsLeft = new AtomicLong(Math.ceilDiv(piece.rows(), windowRows));
    int wanted =
        projection.files().get(group.file()).isRemote()
            ? REMOTE_LANES
            : piece.rows() <= group.rowsIn(SMALL_PIECE) ? 1 : context.coresForEachFile();
    int count = Math.min(columns, wanted);
    lanes =
        IntStream.range(0, count)
            .mapToObj(lane -> new LaneState(lane * columns / count, (lane + 1) * columns / count))
            .toList();
  }

  boolean hasNext() {
    return next < piece.to();
  }

  /// Returns the job of the next window.
  Job<Window> next() {
    long first = next;
    int count = (int) Math.min(windowRows, piece.to() - first);
    next += count;
    if (piece.group().failure() != null) {
      close();
      return Job.ready(chunkOf(List.of(new Lost(0, 1, piece.group().failure().problem()))), 1);
    }
    ColumnBlock[] blocks = newBlocks(first, count);
    var damaged = new AtomicBoolean();
    List<Runnable> tasks =
        lanes.stream().map(lane -> lane.task(first, count, blocks, damaged)).toList();
    return new Job<>(
        tasks,
        () -> {
          Chunk<Window> window =
              chunkOf(damaged.get() ? aroundDamage(first, first + count) : finish(blocks));
          if (jobsLeft.decrementAndGet() == 0) {
            close();
          }
          return window;
        },
        1,
        count * piece.group().rowBytes(),
        _ -> null);
  }

  private ColumnBlock[] newBlocks(long first, int rows) {
    var blocks = new ColumnBlock[Math.ceilDiv(rows, blockRows)];
    CellLayout layout = projection.layout();
    Arrays.setAll(
        blocks,
        i ->
            new ColumnBlock(
                piece.group().firstInFile() + first + (long) i * blockRows,
                Math.min(blockRows, rows - i * blockRows),
                projection.names().size(),
                layout == null ? 0 : layout.width));
    return blocks;
  }

  private synchronized GroupFile file() {
    if (file == null) {
      file = new GroupFile(projection, piece.group());
    }
    return file;
  }

  private Lane newLane(int firstColumn, int endColumn) {
    return new Lane(
        projection,
        piece.group(),
        file(),
        context.settings().pool(),
        readsOn,
        firstColumn,
        endColumn);
  }

  private List<Object> finish(ColumnBlock[] blocks) {
    return Arrays.stream(blocks).<Object>map(block -> block.finish(file().leaves)).toList();
  }

  private Chunk<Window> chunkOf(List<Object> parts) {
    var chunk = new Chunk<Window>(1);
    long bytes =
        parts.stream()
            .mapToLong(part -> part instanceof ColumnBlock block ? block.bytes() * block.count : 0)
            .sum();
    chunk.add(new Window(piece.group(), parts, bytes), Source.MEMORY, 0, 0, 0);
    return chunk;
  }

  /// Reads a window again, in order, to find just which rows are lost.
  private List<Object> aroundDamage(long first, long end) {
    var parts = new ArrayList<Object>();
    Lane all = newLane(0, projection.names().size());
    for (long at = first, limit = end; at < end; ) {
      context.run().checkOpen();
      try {
        int count = (int) Math.min(blockRows, limit - at);
        ColumnBlock[] blocks = newBlocks(at, count);
        all.read(at, count, blockRows, blocks, _ -> false);
        parts.addAll(finish(blocks));
        at += count;
      } catch (DamagedRows e) {
        if (e.from > at && e.from < limit) {
          limit = e.from;
          continue;
        }
        long to = Math.clamp(e.to, at + 1, end);
        parts.add(
            new Lost(piece.group().firstInFile() + at, to - at, String.valueOf(e.getMessage())));
        at = to;
      } catch (IOException e) {
        throw readFailure(e);
      }
      limit = at < limit ? limit : end;
    }
    return parts;
  }

  private StorageException readFailure(IOException cause) {
    return StorageException.of(projection.files().get(piece.group().file()).path(), "read", cause);
  }

  /// One lane, with the pages that it holds and its latest task.
  private final class LaneState {
    private final int firstColumn;
    private final int endColumn;
    private final Budget.Holding pages = context.holding(RowsPlan.STAGE, "Read fewer columns");
    private @Nullable Lane lane;
    private CompletableFuture<Boolean> latest = CompletableFuture.completedFuture(true);

    LaneState(int firstColumn, int endColumn) {
      this.firstColumn = firstColumn;
      this.endColumn = endColumn;
    }

    Runnable task(long first, int count, ColumnBlock[] blocks, AtomicBoolean damaged) {
      CompletableFuture<Boolean> before = latest;
      var done = new CompletableFuture<Boolean>();
      latest = done;
      boolean isLast = !hasNext();
      return () -> {
        var _ = Futures.await(before, "reading Parquet");
        try {
          lane = lane != null ? lane : newLane(firstColumn, endColumn);
          lane.read(first, count, blockRows, blocks, held -> isLast || isFull(held));
        } catch (DamagedRows _) {
          damaged.set(true);
        } catch (IOException e) {
          throw readFailure(e);
        } finally {
          done.complete(true);
        }
      };
    }

    private boolean isFull(long held) {
      boolean full = !pages.keep(held);
      if (full) {
        onFull.run();
      }
      return full;
    }
  }

  synchronized boolean isClosed() {
    return closed;
  }

  /// Frees the file and the pages. No task may be running.
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    lanes.forEach(lane -> {
      lane.pages.close();
      lane.lane = null;
    });
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      throw readFailure(e);
    }
  }
}
