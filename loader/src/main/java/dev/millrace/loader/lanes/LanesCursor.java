package dev.millrace.loader.lanes;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.audit.Audit;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.RowOrigins;
import dev.millrace.engine.chunk.RowRun;
import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.HandOver;
import dev.millrace.engine.plan.PlaceRuns;
import dev.millrace.engine.plan.Places;
import dev.millrace.engine.random.Keys;
import dev.millrace.engine.threads.Futures;
import dev.millrace.engine.tuning.ChunkSizer;
import dev.millrace.error.DataException;
import dev.millrace.format.BadRows;
import dev.millrace.loader.counts.Search;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/// Gives a worker's rows of each batch from the lanes that fill them. It opens no other lane.
///
/// @param <T> a [RowRun] if the source finishes its rows, and else the place of one row
final class LanesCursor<T> extends Cursor<T> {
  /// A chunk of runs copies nothing, so it may stand for so many times the usual bytes.
  private static final int RUNS_AHEAD = 8;

  private final LaneSource source;
  private final Places places;
  private final PlaceRuns runs;
  private final Deal deal;
  private final long key;
  private final int count;
  private final List<@Nullable OpenLane> lanes;
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final Runnable stopper = threads::shutdownNow;

  /// How many open lanes have not read their last window.
  private final AtomicInteger unread = new AtomicInteger();

  private long given;
  private long openedFor = -1;

  /// Opens the rows.
  ///
  /// @param given the position of the first
  LanesCursor(LaneSource source, Places places, long key, long given) {
    super(source.context);
    this.source = source;
    this.places = places;
    this.runs = new PlaceRuns(places);
    this.deal = new Deal(source.geometry, places, key);
    this.key = key;
    this.count = source.geometry.lanes();
    this.lanes = new ArrayList<>(Collections.nCopies(count, null));
    this.given = given;
    context.run().stopOnCancel(stopper);
  }

  /// A lane, the window that it is giving out, and the next one.
  private final class OpenLane {
    final int number;
    final Lane lane;
    @Nullable Window window;
    @Nullable Future<Window> next;

    // A step, and how many rows the lane gives before it.
    long step;
    long before;

    OpenLane(int number) {
      this.number = number;
      this.lane = new Lane(source, deal.strandsOf(number), number, Keys.mix(key, number));
      unread.addAndGet(lane.rows() > 0 ? 1 : 0);
      this.step = runs.step();
      this.before = places.before(step, number, count);
    }

    /// Returns which of its rows has a place of the present step.
    long rowAt(long place) {
      for (; step < runs.step(); step++) {
        before += places.border(step, number + 1, count) - places.border(step, number, count);
      }
      return before + place - places.border(step, number, count);
    }

    boolean has(long row) {
      return window != null && row < window.end();
    }

    void begin(long row) {
      if (next == null && row < lane.rows()) {
        context.run().checkOpen();
        next = threads.submit(() -> read(row));
      }
    }

    private Window read(long row) {
      Window read = lane.read(row);
      HandOver handOver = context.handOver();
      // One source of a mix may end long before the others, and such a source gives no runs.
      if (read.end() == lane.rows()
          && unread.decrementAndGet() == 0
          && handOver != null
          && source.finish != null) {
        handOver.nearsEnd();
      }
      return read;
    }

    Window windowOf(long row) {
      while (!has(row)) {
        drop();
        begin(row);
        long began = System.nanoTime();
        window = Futures.await(requireNonNull(next), "waiting for input");
        context.stage().waited(System.nanoTime() - began);
        context.allowance().charge(window.bytes());
        next = null;
      }
      Window present = requireNonNull(window);
      // With many lanes, the cores are busy enough if each reads ahead only for the last quarter of
      // its window.
      if (source.ownLanes <= 2 * source.cores() || 4 * (present.end() - row) <= present.size()) {
        begin(present.end());
      }

      return present;
    }

    void drop() {
      context.allowance().charge(window == null ? 0 : -window.bytes());
      window = null;
    }
  }

  private int laneOf(long place) {
    return (int)
        Search.first(count, lane -> places.border(runs.step(), (int) lane + 1, count) > place);
  }

  private OpenLane lane(int number) {
    OpenLane open = lanes.get(number);
    if (open == null) {
      open = new OpenLane(number);
      lanes.set(number, open);
    }
    return open;
  }

  /// Sets every lane of the present step to work that has no rows for it, before any is waited for.
  private void beginLanes() {
    openedFor = runs.step();
    long end = runs.next() + runs.left();
    int number = laneOf(runs.next());
    for (long place = runs.next();
        place < end;
        place = places.border(runs.step(), ++number, count)) {
      if (places.border(runs.step(), number + 1, count) > place
          && !lane(number).has(lane(number).rowAt(place))) {
        lane(number).begin(lane(number).rowAt(place));
      }
    }
  }

  @Override
  protected @Nullable Chunk<T> pull() {
    if (!runs.advance()) {
      return null;
    }
    int most = context.settings().maxChunk();
    var out = new Chunk<T>(0).startAt(Position.START.plus(given));
    long bytes = 0;
    while (out.size() < most
        && bytes < ChunkSizer.CHUNK_BYTES * (source.finish == null ? 1 : RUNS_AHEAD)
        && out.failure() == null
        && runs.advance()) {
      if (openedFor != runs.step()) {
        beginLanes();
      }
      OpenLane lane = lane(laneOf(runs.next()));
      long row = lane.rowAt(runs.next());
      if (!lane.has(row) && out.size() > 0) {
        break;
      }
      Window window = lane.windowOf(row);
      long inLane = places.border(runs.step(), lane.number + 1, count) - runs.next();
      int some =
          add(
              window,
              (int) (row - window.first()),
              (int)
                  Math.min(
                      Math.min(runs.left(), inLane),
                      Math.min(
                          window.end() - row,
                          source.finish == null ? most - out.size() : Integer.MAX_VALUE)),
              out);
      bytes += window.bytes() / window.size() * some;
      runs.take(some);
    }
    given += out.size();
    Audit audit = context.audit();
    if (audit != null) {
      audit.expect(out);
    }
    return out;
  }

  /// Adds some rows of a window, or one that is bad. Returns how many.
  private int add(Window window, int from, int most, Chunk<T> out) {
    Map.Entry<Integer, BadRows> bad = window.failures().ceilingEntry(from);
    if (bad == null || bad.getKey() > from) {
      int some = bad == null ? most : Math.min(most, bad.getKey() - from);
      SharedRows rows = requireNonNull(window.rows());
      if (source.finish == null) {
        out.addRows(rows, from, some);
      } else {
        out.add(new RowRun(rows, from, some, window.isFinal()), Source.MEMORY, 0, 0, 0);
      }
      return some;
    }
    RowOrigins origins = window.origins();
    DataException failure =
        bad.getValue().at(origins.source(from).origin(origins.record(from), 0), source.stage());
    if (context.skipsErrors()) {
      out.add(context.fault(failure), origins.source(from), origins.record(from), 0, 0);
    } else {
      out.failAt(out.size(), failure);
    }
    return 1;
  }

  @Override
  protected void release() {
    threads.shutdownNow();
    threads.close();
    context.run().removeStopper(stopper);
    for (OpenLane open : lanes) {
      if (open != null) {
        open.drop();
        open.lane.close();
      }
    }
  }
}
