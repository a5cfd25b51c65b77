package dev.millrace.loader.tokens;

import dev.millrace.engine.random.Keys;
import dev.millrace.engine.threads.Futures;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The windows that one lane goes through. One thread uses it at a time.
final class Tape implements AutoCloseable {
  /// The windows of a bundle from `first`, and then every `stride`th.
  record Visit(int bundle, long passKey, int first, int stride) {}

  /// Says whether this rank tokenises a window's slab, or waits for another to.
  interface Ownership {
    boolean has(int slab, int slabs);
  }

  private final Corpus corpus;
  private final Crew crew;
  private final Iterator<Visit> visits;
  private final Ownership ownership;

  /// How far ahead documents are tokenised as they come up, or 0 if a window's lengths are needed
  /// at once.
  private final int tasksAhead;

  private List<Slab.Series> open = List.of();
  private @Nullable Visit visit;
  private int number;

  Tape(Corpus corpus, Crew crew, Iterator<Visit> visits, Ownership ownership, int tasksAhead) {
    this.corpus = corpus;
    this.crew = crew;
    this.visits = visits;
    this.ownership = ownership;
    this.tasksAhead = tasksAhead;
  }

  /// Returns the windows of one bundle from `first`, with all their lengths.
  static Tape of(Corpus corpus, Crew crew, int bundle, int first) {
    return new Tape(
        corpus, crew, List.of(new Visit(bundle, 0, first, 1)).iterator(), (_, _) -> true, 0);
  }

  /// Returns the next window, or null at the end.
  ///
  /// @param needsLengths whether all its lengths are needed at once
  @Nullable TokenWindow next(boolean needsLengths) {
    if (visit == null) {
      close();
      if (!visits.hasNext()) {
        return null;
      }
      visit = visits.next();
      number = visit.first;
      open =
          IntStream.of(corpus.bundles.unitsOf(visit.bundle))
              .mapToObj(unit -> new Slab.Series(corpus, crew, unit))
              .toList();
    }
    int depth = corpus.bundles.depth();
    List<Slab> slabs =
        open.stream()
            .flatMap(series ->
                IntStream.range(0, depth).mapToObj(each -> series.slab(number * depth + each)))
            .toList();
    findLengths(slabs, needsLengths || tasksAhead == 0);
    var window =
        new TokenWindow(
            corpus, crew, slabs, Keys.of(visit.passKey, visit.bundle, number), tasksAhead);
    boolean isLast =
        IntStream.range(0, open.size())
            .mapToObj(series -> slabs.get((series + 1) * depth - 1))
            .allMatch(
                slab -> slab.hasLengths() ? slab.lengths().isLast() : slab.documents().isLast);
    number += visit.stride;
    visit = isLast ? null : visit;
    return window;
  }

  private void findLengths(List<Slab> slabs, boolean atOnce) {
    int count = slabs.size();
    int[] unknown =
        IntStream.range(0, count).filter(slab -> !slabs.get(slab).findLengths()).toArray();
    if (unknown.length == 0) {
      crew.sawOthers();
      return;
    }
    // A stream's slabs must be asked for in order.
    IntStream.range(0, count)
        .filter(slab ->
            !atOnce
                || (!slabs.get(slab).hasLengths()
                    && (ownership.has(slab, count) || corpus.bundles.depth() > 1)))
        .forEach(slab -> {
          var _ = slabs.get(slab).read();
        });
    if (atOnce) {
      IntStream.of(unknown)
          .mapToObj(slab ->
              crew.start(() -> {
                slabs.get(slab).measure(ownership.has(slab, count));
                return slab;
              }))
          .toList()
          .forEach(measuring -> Futures.await(measuring, "tokenising"));
    }
  }

  @Override
  public void close() {
    open.forEach(Slab.Series::end);
    open = List.of();
  }
}
