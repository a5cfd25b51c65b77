package dev.millrace.loader.tokens;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.threads.CpuPool;
import dev.millrace.format.index.Finding;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.tensor.LongTensor;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// The sizes of all the windows of a source. It is kept as a finding.
///
/// @param firstWindows the number of each bundle's first window, counted through all the bundles,
///   and then the total
/// @param extents each window's [TokenWindow#extent]
/// @param refused each window's number of bad documents
/// @param rows the number of rows in a pass
/// @param tokens the places that the documents take
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Census(long[] firstWindows, long[] extents, long[] refused, long rows, long tokens) {
  /// The ranks divide so many units at a time, whose lengths are in memory together.
  private static final int UNITS_AT_ONCE = 4096;

  private static final long NOTICEABLE_BYTES = 256 << 20;

  private record OfWindow(long extent, long tokens, long refused, long overlong) {
    static OfWindow of(TokenWindow window) {
      return new OfWindow(
          window.extent(),
          window.tokens(),
          IntStream.range(0, window.documents()).filter(window::isRefused).count(),
          window.overlong());
    }
  }

  static Census of(Corpus corpus, Ranks ranks) {
    Finding finding =
        corpus.kept.finding(corpus.bundles.id() + corpus.form.id() + corpus.shuffles, corpus.files);
    // Ranks that send each other their results must all take part.
    if (ranks.group() != null) {
      countLengths(corpus, ranks);
    }
    List<long[]> found =
        finding.orElse(() -> take(corpus, ranks)).stream()
            .map(array -> ((LongTensor) array).toArray())
            .toList();
    Iterator<long[]> parts = found.iterator();
    long[] firstWindows = parts.next();
    long[] extents = parts.next();
    long tokens = LongStream.of(parts.next()).sum();
    long[] refused = parts.next();
    long overlong = LongStream.of(parts.next()).sum();
    if (overlong > 0) {
      corpus.tellOfOverlong(Long.toString(overlong));
    }
    return new Census(
        firstWindows, extents, refused, rowsIn(corpus, LongStream.of(extents).sum()), tokens);
  }

  private static long rowsIn(Corpus corpus, long extent) {
    return corpus.form.mode() == RowForm.Mode.END_TO_END
        ? Math.ceilDiv(extent, corpus.form.limit())
        : extent;
  }

  /// Judges the rows and the tokens by the first window.
  static Census estimate(Corpus corpus, Ranks ranks) {
    try (var crew = new Crew(CpuPool.SHARED, ranks.checkOpen());
        Tape tape = Tape.of(corpus, crew, 0, 0)) {
      TokenWindow first = requireNonNull(tape.next(true));
      double times =
          (double) corpus.bytes
              / Math.min(corpus.bundles.bytesOf(0), first.slabs.size() * corpus.slabs.slabBytes());
      return new Census(
          new long[0],
          new long[0],
          new long[0],
          rowsIn(corpus, (long) (first.extent() * times)),
          (long) (first.tokens() * times));
    }
  }

  private static List<?> take(Corpus corpus, Ranks ranks) {
    if (ranks.group() == null) {
      countLengths(corpus, ranks);
    }
    List<List<OfWindow>> bundles;
    try (var crew = new Crew(CpuPool.SHARED, ranks.checkOpen())) {
      bundles =
          IntStream.range(0, corpus.bundles.count())
              .boxed()
              .gather(
                  Gatherers.mapConcurrent(
                      2 * crew.cores(),
                      bundle -> {
                        ranks.checkOpen().run();
                        try (Tape tape = Tape.of(corpus, crew, bundle, 0)) {
                          return Stream.generate(() -> tape.next(true))
                              .takeWhile(Objects::nonNull)
                              .map(OfWindow::of)
                              .toList();
                        }
                      }))
              .toList();
    }
    long[] firstWindows =
        LongStream.concat(LongStream.of(0), bundles.stream().mapToLong(List::size)).toArray();
    Arrays.parallelPrefix(firstWindows, Long::sum);
    Function<ToLongFunction<OfWindow>, LongTensor> each =
        part -> LongTensor.wrap(bundles.stream().flatMap(List::stream).mapToLong(part).toArray());
    return List.of(
        LongTensor.wrap(firstWindows),
        each.apply(OfWindow::extent),
        each.apply(OfWindow::tokens),
        each.apply(OfWindow::refused),
        each.apply(OfWindow::overlong));
  }

  /// Finds out the lengths of all the slabs, and keeps them.
  static void countLengths(Corpus corpus, Ranks ranks) {
    Slabs slabs = corpus.slabs;
    if (slabs.units() == 0 || slabs.stated(0).isPresent()) {
      return;
    }
    if (corpus.columns.isText()
        && corpus.bytes > NOTICEABLE_BYTES
        && !slabs.isStreamed()
        && corpus.kept.find(slabs.units() - 1, 0).isEmpty()) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.WARNING,
              "counting the tokens of about "
                  + (corpus.bytes >> 20)
                  + " MB, once, to find where an epoch ends. With steps, a run starts at once; millrace index --tokenizer counts ahead of time");
    }
    try (var crew = new Crew(CpuPool.SHARED, ranks.checkOpen())) {
      for (List<Integer> units :
          IntStream.range(0, slabs.units())
              .boxed()
              .gather(Gatherers.windowFixed(UNITS_AT_ONCE))
              .toList()) {
        Iterator<List<?>> results =
            ranks
                .results(
                    units.stream()
                        .map(unit ->
                            slabs.isStreamed()
                                ? new Ranks.Task(
                                    corpus.kept.ofCount(unit),
                                    () -> List.of(countStream(corpus, crew, unit)))
                                : new Ranks.Task(
                                    corpus.kept.ofSlab(unit, 0),
                                    () ->
                                        new Slab.Series(corpus, crew, unit)
                                            .slab(0)
                                            .tokenise()
                                            .toList()))
                        .toList())
                .iterator();
        for (int unit : slabs.isStreamed() ? List.<Integer>of() : units) {
          corpus.kept.remember(unit, 0, Lengths.fromList(results.next()));
        }
      }
    }
  }

  /// Returns the number of slabs.
  private static int countStream(Corpus corpus, Crew crew, int unit) {
    var series = new Slab.Series(corpus, crew, unit);
    for (int number = 0; ; number++) {
      Slab slab = series.slab(number);
      if (!slab.findLengths()) {
        slab.measure(true);
      }
      if (slab.lengths().isLast()) {
        series.end();
        return number + 1;
      }
    }
  }

  int windowsOf(int bundle) {
    return (int) (firstWindows[bundle + 1] - firstWindows[bundle]);
  }

  long extentOf(int bundle, int window) {
    return extents[(int) firstWindows[bundle] + window];
  }

  long extentOf(int bundle) {
    return Arrays.stream(extents, (int) firstWindows[bundle], (int) firstWindows[bundle + 1]).sum();
  }
}
