package dev.millrace.loader.tokens;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import java.util.stream.IntStream;

/// Raises or skips the bad documents of one rank's pass.
final class Faults {
  private final long most;
  private long count;

  /// Takes how many may be skipped.
  Faults(long most) {
    this.most = most;
  }

  void report(TokenWindow window, int place) {
    DataException failure = window.failureAt(place);
    if (most == 0) {
      throw failure;
    }
    if (++count > most) {
      throw new DataException(
          failure.problem() + "; that is more than the " + most + " errors that may be skipped",
          failure.origin().orElse(null),
          failure.stage().orElse(null),
          failure);
    }
    System.getLogger("dev.millrace")
        .log(System.Logger.Level.WARNING, "skipped " + failure.getMessage());
  }

  void reportAll(TokenWindow window) {
    IntStream.range(0, window.documents())
        .filter(window::isRefused)
        .forEach(place -> report(window, place));
  }

  /// Reports a counted source's bad documents. The ranks divide those that are skipped.
  void reportAll(Corpus corpus, Census census, Crew crew, int worker, int workers) {
    long seen = 0;
    for (int bundle = 0; bundle < corpus.bundles.count(); bundle++) {
      for (int number = 0; number < census.windowsOf(bundle); number++) {
        long refused = census.refused()[(int) census.firstWindows()[bundle] + number];
        long first = most == 0 ? 0 : Math.floorMod(worker - seen, workers);
        seen += refused;
        if (first < refused) {
          try (Tape tape = Tape.of(corpus, crew, bundle, number)) {
            TokenWindow window = requireNonNull(tape.next(true));
            int[] places =
                IntStream.range(0, window.documents()).filter(window::isRefused).toArray();
            for (long each = first; each < places.length; each += workers) {
              report(window, places[(int) each]);
            }
          }
        }
      }
    }
  }
}
