package dev.millrace.loader.tokens;

import dev.millrace.engine.plan.BatchPlaces;
import dev.millrace.engine.random.Keys;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The rows of a source that has not been counted. Each pass deals its bundles to the lanes by
/// their bytes, and each lane fills a fixed part of every batch. A lane that has finished its
/// bundles goes on with those of the next pass.
final class EndlessRows implements SourceRows {
  /// Each lane gets about so many parts of streams, so that all have about as much.
  private static final int PARTS_IN_A_LANE = 4;

  /// A rank's rows of each batch.
  record Seat(int batchSize, int worker, int workers) {
    int first() {
      return BatchPlaces.firstRow(batchSize, worker, workers);
    }

    int end() {
      return BatchPlaces.firstRow(batchSize, worker + 1, workers);
    }
  }

  private final Corpus corpus;
  private final Seat seat;
  private final LongUnaryOperator passKeys;
  private final int lanes;

  // The lanes that the rank follows: its own or, to know how many tokens count, all.
  private final int firstLane;
  private final int endLane;
  private final List<TokenLane> open = new ArrayList<>();
  private final long[] rowsBefore;
  private final Map<Long, List<List<Tape.Visit>>> deals = new ConcurrentHashMap<>();

  EndlessRows(Corpus corpus, Seat seat, LongUnaryOperator passKeys) {
    this.corpus = corpus;
    this.seat = seat;
    this.passKeys = passKeys;
    int most = corpus.bundles.lanes();
    int divisor =
        IntStream.rangeClosed(1, most)
            .filter(count -> seat.batchSize % count == 0)
            .max()
            .orElseThrow();
    this.lanes = 2 * divisor > most ? divisor : most;
    this.firstLane = corpus.isUniform() ? laneOf(seat.first()) : 0;
    this.endLane =
        !corpus.isUniform()
            ? lanes
            : seat.first() == seat.end() ? firstLane : laneOf(seat.end() - 1) + 1;
    this.rowsBefore = new long[lanes];
  }

  private int laneOf(int position) {
    return (int) ((long) position * lanes / seat.batchSize);
  }

  private int positionOf(int lane) {
    return (int) Math.ceilDiv((long) lane * seat.batchSize, lanes);
  }

  /// Returns the rows of a batch that its lanes fill.
  IntStream positions() {
    return IntStream.range(positionOf(firstLane), positionOf(endLane));
  }

  /// Notes rows that came before the first step. It is called before [#open].
  void pass(int position, long rows) {
    rowsBefore[laneOf(position)] += rows;
  }

  void open(Crew crew, Faults faults) {
    boolean isBudget = corpus.form.mode() == RowForm.Mode.BUDGET;
    int ahead =
        corpus.isUniform() && corpus.columns.isText()
            ? 1 + Math.ceilDiv(2 * crew.cores(), Math.max(1, endLane - firstLane))
            : 0;
    for (int lane = firstLane; lane < endLane; lane++) {
      boolean isOwn =
          isBudget
              || (seat.first() < seat.end()
                  && positionOf(lane) < seat.end()
                  && positionOf(lane + 1) > seat.first());
      Tape.Ownership ownership =
          (slab, slabs) -> isBudget ? (long) slab * seat.workers / slabs == seat.worker : isOwn;
      long passed =
          rowsBefore[lane]
              * (corpus.form.mode() == RowForm.Mode.END_TO_END ? corpus.form.limit() : 1);
      open.add(
          new TokenLane(
              corpus,
              crew,
              new Tape(corpus, crew, visitsOf(lane), ownership, ahead),
              passed,
              isOwn ? faults : null));
    }
  }

  private Iterator<Tape.Visit> visitsOf(int lane) {
    return new Iterator<>() {
      private long pass;
      private Iterator<Tape.Visit> left = Collections.emptyIterator();

      @Override
      public boolean hasNext() {
        return true;
      }

      @Override
      public Tape.Visit next() {
        for (; !left.hasNext(); pass++) {
          deals.remove(pass - 2);
          left = deals.computeIfAbsent(pass, EndlessRows.this::deal).get(lane).iterator();
        }
        return left.next();
      }
    };
  }

  /// Gives each part, the largest first, to the lane that will have finished soonest.
  private List<List<Tape.Visit>> deal(long pass) {
    long key = passKeys.applyAsLong(pass);
    var parts = new ArrayList<Tape.Visit>();
    for (int bundle : corpus.bundles.order(key)) {
      int stripes =
          corpus.slabs.isStreamed()
              ? Math.clamp(
                  Math.ceilDiv(
                      (long) PARTS_IN_A_LANE * lanes * corpus.bundles.bytesOf(bundle),
                      corpus.bytes),
                  1,
                  Math.min(lanes, Bundles.LANES_IN_A_STREAM))
              : 1;
      IntStream.range(0, stripes)
          .forEach(stripe -> parts.add(new Tape.Visit(bundle, key, stripe, stripes)));
    }
    double[] sizes =
        parts.stream()
            .mapToDouble(part -> (double) corpus.bundles.bytesOf(part.bundle()) / part.stride())
            .toArray();
    var ends = new double[lanes];
    var soonest =
        new PriorityQueue<Integer>(
            Comparator.<Integer>comparingDouble(lane -> ends[lane])
                .thenComparingLong(lane -> Keys.mix(key, lane)));
    IntStream.range(0, lanes).forEach(soonest::add);
    var owners = new int[sizes.length];
    IntStream.range(0, sizes.length)
        .boxed()
        .sorted(Comparator.comparingDouble(part -> -sizes[part]))
        .forEach(part -> {
          int lane = soonest.remove();
          owners[part] = lane;
          ends[lane] += sizes[part] / (positionOf(lane + 1) - positionOf(lane));
          soonest.add(lane);
        });
    List<List<Tape.Visit>> dealt =
        Stream.<List<Tape.Visit>>generate(ArrayList::new).limit(lanes).toList();
    IntStream.range(0, sizes.length)
        .filter(part -> owners[part] >= firstLane && owners[part] < endLane)
        .forEach(part -> dealt.get(owners[part]).add(parts.get(part)));
    return dealt;
  }

  @Override
  public @Nullable List<Slice> row(long taken, int position, boolean isOwn) {
    int lane = laneOf(position);
    return lane < firstLane || lane >= endLane ? null : open.get(lane - firstLane).next(isOwn);
  }
}
