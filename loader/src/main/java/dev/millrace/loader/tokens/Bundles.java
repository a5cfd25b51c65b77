package dev.millrace.loader.tokens;

import dev.millrace.engine.random.Permutation;
import java.util.stream.IntStream;

/// Groups a source's units into bundles, whose slabs make windows together. A bundle of streams has
/// many windows, and any other has one. Its constants decide the order, so they must not change.
///
/// @param depth how many slabs a window takes of each stream
/// @param lanes how many lanes the source can keep apart
record Bundles(Slabs slabs, boolean shuffles, int count, int depth, int lanes) {
  /// A window that is arranged holds about so many rows or batches, so that few are left unfilled.
  private static final int ROWS_IN_A_WINDOW = 96;

  // The windows of all the lanes hold a share of the source, or at least so much.
  private static final int WINDOWS_SHARE = 256;
  private static final long WINDOWS_BYTES = 128 << 20;

  private static final int MOST_LANES = 1024;

  /// A stream is read by at most about so many lanes, each of which passes over the others' slabs.
  static final int LANES_IN_A_STREAM = 8;

  /// A lane mixes up to so many streams.
  private static final int STREAMS_IN_A_LANE = 4;

  /// Takes the size of all the units, the batch's, and the source's share of a mix.
  static Bundles of(
      Slabs slabs,
      RowForm form,
      int bytesOfToken,
      boolean shuffles,
      long bytes,
      int batchSize,
      double share) {
    boolean isArranged = form.mode() == RowForm.Mode.WHOLE || form.mode() == RowForm.Mode.BUDGET;
    int inWindow =
        Math.clamp(
            isArranged
                ? Math.ceilDiv(
                    (long) ROWS_IN_A_WINDOW * form.limit() * bytesOfToken, slabs.slabBytes())
                : 1,
            1,
            1 << 12);
    long affordable =
        (long)
            (Math.max(WINDOWS_BYTES * Math.max(share, 1.0 / 16), (double) bytes / WINDOWS_SHARE)
                / slabs.slabBytes());
    long most =
        shuffles
            ? Math.min(batchSize, Math.clamp(affordable / inWindow, LANES_IN_A_STREAM, MOST_LANES))
            : 1;
    if (!slabs.isStreamed() || slabs.units() == 0) {
      int count = Math.max(1, slabs.units() / inWindow);
      return new Bundles(slabs, shuffles, count, 1, Math.clamp(count / 2, 1, (int) most));
    }
    long mixed = Math.clamp(Math.min(slabs.units(), affordable) / (2 * most), 1, STREAMS_IN_A_LANE);
    // Small files must be many to fill a window.
    long filling = Math.ceilDiv(inWindow * slabs.slabBytes(), Math.max(1, bytes / slabs.units()));
    int count =
        (int)
            Math.max(
                1,
                slabs.units() / (shuffles ? Math.max(mixed, filling) : isArranged ? filling : 1));
    int depth = Math.ceilDiv(inWindow, slabs.units() / count);
    long windows = bytes / (inWindow * slabs.slabBytes());
    long apart =
        Math.min(
            count,
            bytes
                / IntStream.range(0, slabs.units()).mapToLong(slabs::bytesOf).max().orElseThrow());
    return new Bundles(
        slabs,
        shuffles,
        count,
        depth,
        Math.clamp(Math.min(windows / 2, Math.max(apart, LANES_IN_A_STREAM)), 1, (int) most));
  }

  String id() {
    return slabs.id() + " in " + count + " of " + depth;
  }

  /// For a shuffle, a bundle's units are spread over the source.
  int[] unitsOf(int bundle) {
    return shuffles
        ? IntStream.iterate(bundle, unit -> unit < slabs.units(), unit -> unit + count).toArray()
        : IntStream.range(
                (int) ((long) slabs.units() * bundle / count),
                (int) ((long) slabs.units() * (bundle + 1) / count))
            .toArray();
  }

  long bytesOf(int bundle) {
    return IntStream.of(unitsOf(bundle)).mapToLong(slabs::bytesOf).sum();
  }

  /// Returns the bundles in the order of one pass.
  int[] order(long passKey) {
    var shuffled = new Permutation(count, passKey);
    return IntStream.range(0, count)
        .map(place -> shuffles ? (int) shuffled.at(place) : place)
        .toArray();
  }
}
