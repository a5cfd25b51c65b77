package dev.millrace.loader.lanes;

import dev.millrace.engine.random.Keys;
import dev.millrace.loader.counts.Search;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;

/// Reads and mixes one lane's rows, a window at a time. One thread uses it at a time.
///
/// Each window takes the same share of the bytes of every strand, and gives its rows in a uniform
/// order. Where it lies follows from the counts, so any window can be read without those before it.
///
/// If a window does not fit the budget, it is read several times, and a part of its order is kept
/// each time.
final class Lane implements AutoCloseable {
  private final LaneSource source;
  private final List<Strand> strands;
  private final long key;

  /// The number of windows, which need not be whole, and how much shorter than the others the first
  /// is.
  private final double windows;

  private final double lead;
  private final long rows;

  /// How many times each window is read.
  private int parts = 1;

  Lane(LaneSource source, List<List<Segment>> segments, int number, long key) {
    this.source = source;
    this.strands = segments.stream().map(each -> new Strand(source, each)).toList();
    this.key = key;
    long bytes = strands.stream().mapToLong(Strand::bytes).sum();
    this.windows = Math.max(1, Math.ceilDiv(bytes, source.geometry.windowBytes()));
    // Neighbouring lanes end their windows at different times, so that few hold two at once.
    this.lead = windows == 1 ? 0 : (Integer.reverse(number) >>> 1) / 0x1p32;
    this.rows = strands.stream().mapToLong(strand -> strand.rowsIn(1)).sum();
  }

  long rows() {
    return rows;
  }

  /// The last window takes what the first has left.
  private double shareBefore(long window) {
    return window >= windows ? 1 : Math.max(0, window - lead) / windows;
  }

  private long rowsBefore(long window) {
    return strands.stream().mapToLong(strand -> strand.rowsIn(shareBefore(window))).sum();
  }

  /// Returns the rows from `row` to the end of its window, or as many of them as fit.
  Window read(long row) {
    source.windows.acquireUninterruptibly();
    try {
      return readInParts(row);
    } finally {
      source.windows.release();
    }
  }

  private Window readInParts(long row) {
    source.checkOpen();
    long window = Search.first((long) windows, each -> rowsBefore(each + 1) > row);
    long first = rowsBefore(window);
    int[] places = shuffled(Math.toIntExact(rowsBefore(window + 1) - first), Keys.mix(key, window));
    int from = (int) (row - first);
    while (true) {
      int to = Math.min(places.length, from + Math.ceilDiv(places.length, parts));
      var bytes = new AtomicLong();
      long most = to - from > 1 ? source.roomForWindow() : Long.MAX_VALUE;
      List<Placed> pieces =
          source
              .inParallel(
                  strands.size(), strand -> read(strand, window, places, from, to, bytes, most))
              .stream()
              .flatMap(List::stream)
              .toList();
      if (bytes.get() <= most) {
        parts =
            bytes.get() < most / 4 && to - from == Math.ceilDiv(places.length, parts)
                ? Math.max(1, parts / 2)
                : parts;
        return new WindowMixer(source).mix(row, pieces, to - from);
      }
      parts = (int) Math.min(places.length, 2L * parts);
    }
  }

  /// Returns a uniform order, by Fisher and Yates.
  private static int[] shuffled(int count, long key) {
    var order = new int[count];
    for (int i = 1; i < count; i++) {
      int other = Keys.below(key, i, i + 1);
      order[i] = order[other];
      order[other] = i;
    }
    return order;
  }

  /// Returns a strand's rows of a window that have places from `from` to before `to`. It stops once
  /// `bytes` exceeds `most`.
  private List<Placed> read(
      int number, long window, int[] places, int from, int to, AtomicLong bytes, long most) {
    ToLongFunction<Strand> start = strand -> strand.rowsIn(shareBefore(window));
    ToLongFunction<Strand> end = strand -> strand.rowsIn(shareBefore(window + 1));
    var next =
        new AtomicInteger(
            (int)
                strands.subList(0, number).stream()
                    .mapToLong(strand -> end.applyAsLong(strand) - start.applyAsLong(strand))
                    .sum());
    Strand strand = strands.get(number);
    var kept = new ArrayList<Placed>();
    source.useReader(strand.heldBytes());
    strand.read(
        start.applyAsLong(strand),
        end.applyAsLong(strand),
        piece -> {
          int first = next.getAndAdd(piece.rows().length);
          Placed placed =
              Placed.within(
                  piece, Arrays.copyOfRange(places, first, first + piece.rows().length), from, to);
          kept.add(placed);
          return bytes.addAndGet(
                  placed.piece().batch() == null ? 0 : placed.piece().batch().bytes())
              <= most;
        });
    if (!source.keepReader(strand.heldBytes())) {
      strand.close();
      // The dictionaries would stay, and they are what there is no room for.
      kept.replaceAll(Placed::plain);
    }
    return kept;
  }

  @Override
  public void close() {
    strands.forEach(Strand::close);
  }
}
