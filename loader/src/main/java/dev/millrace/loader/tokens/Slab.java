package dev.millrace.loader.tokens;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.engine.threads.Futures;
import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.format.index.IndexFolder;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/// One slab in one pass. Its documents are read, and each is tokenised, only when that is needed,
/// and only once.
final class Slab {
  private static final int TASKS = 32;

  /// The slabs of one unit, which must be read in rising order.
  static final class Series {
    private final Corpus corpus;
    private final Crew crew;
    private final int unit;
    private final Slabs.Reader reader;
    private Future<?> latest = CompletableFuture.completedFuture(true);
    private int next;

    Series(Corpus corpus, Crew crew, int unit) {
      this.corpus = corpus;
      this.crew = crew;
      this.unit = unit;
      this.reader =
          corpus.slabs.isStreamed() ? crew.hold(corpus.slabs.open(unit)) : corpus.slabs.open(unit);
    }

    Slab slab(int number) {
      return new Slab(this, number);
    }

    /// A slab that has been passed is read by a reader of its own.
    private synchronized Future<Documents> read(int number) {
      if (number < next) {
        return crew.start(() -> {
          try (Slabs.Reader again = corpus.slabs.open(unit)) {
            return again.read(number);
          }
        });
      }
      Future<?> before = latest;
      Future<Documents> reading =
          crew.start(() -> {
            var _ = Futures.await(before, "waiting for input");
            return reader.read(number);
          });
      latest = reading;
      next = number + 1;
      return reading;
    }

    /// Closes the reader, once it has read what has been asked for.
    synchronized void end() {
      Future<?> before = latest;
      next = Integer.MAX_VALUE;
      if (corpus.slabs.isStreamed()) {
        var _ =
            crew.start(() -> {
              var _ = Futures.await(before, "waiting for input");
              crew.drop(reader);
              return true;
            });
      }
    }
  }

  private final Series series;
  private final int number;
  final DocumentColumns columns;
  private @Nullable Future<Documents> reading;
  private @Nullable AtomicReferenceArray<@Nullable FutureTask<Span>> tokenised;
  private volatile @Nullable Lengths lengths;

  private Slab(Series series, int number) {
    this.series = series;
    this.number = number;
    this.columns = series.corpus.columns;
  }

  /// Begins to read the documents.
  synchronized Future<Documents> read() {
    if (reading == null) {
      reading = series.read(number);
    }
    return reading;
  }

  Documents documents() {
    return Futures.await(read(), "waiting for input");
  }

  /// Returns the lengths, which must have been found or measured.
  Lengths lengths() {
    return requireNonNull(lengths);
  }

  boolean hasLengths() {
    return lengths != null;
  }

  /// Looks the lengths up, and returns whether they are known.
  boolean findLengths() {
    lengths = lengths != null ? lengths : series.corpus.kept.find(series.unit, number).orElse(null);
    return lengths != null;
  }

  /// Finds the lengths out. Those of another rank's slab are awaited first.
  void measure(boolean isOwn) {
    KeptLengths kept = series.corpus.kept;
    if (lengths == null && !isOwn && kept.isShared()) {
      lengths = series.crew.awaitOthers(() -> kept.find(series.unit, number)).orElse(null);
    }
    if (lengths == null) {
      Lengths found = isOwn ? series.crew.own(this::tokenise) : tokenise();
      kept.keep(series.unit, number, found);
      lengths = found;
    }
  }

  /// Returns the lengths, and keeps none.
  Lengths tokenise() {
    Documents all = documents();
    var each = new int[all.count()];
    int tasks = columns.isText() ? Math.min(TASKS, each.length) : 1;
    series.crew.runAll(
        tasks,
        task -> {
          for (int document = task; document < each.length; document += tasks) {
            each[document] = lengthOf(all, document);
          }
        });
    return new Lengths(each, columns.labelsOf(all, each), all.isLast);
  }

  /// Returns a document's length, or [Lengths#BAD].
  int lengthOf(Documents all, int document) {
    try {
      return tokensOf(all, document).length();
    } catch (DataException _) {
      return Lengths.BAD;
    }
  }

  private synchronized AtomicReferenceArray<@Nullable FutureTask<Span>> tokenised(Documents all) {
    if (tokenised == null) {
      tokenised = new AtomicReferenceArray<>(all.count());
    }
    return tokenised;
  }

  private Span tokensOf(Documents all, int document) {
    if (!columns.isText()) {
      return columns.tokensOf(all.row(document));
    }
    var fresh = new FutureTask<>(() -> columns.tokensOf(all.row(document)));
    FutureTask<Span> task =
        requireNonNullElse(tokenised(all).compareAndExchange(document, null, fresh), fresh);
    task.run();
    return Futures.await(task, "tokenising");
  }

  /// Returns the tokens of a document that has a place in a row.
  Span tokens(int document) {
    Documents all = documents();
    Lengths known = lengths;
    Span tokens;
    try {
      tokens =
          known == null || all.count() == known.tokens().length ? tokensOf(all, document) : null;
    } catch (DataException e) {
      throw all.located(e, document);
    }
    if (tokens == null || (known != null && tokens.length() != known.tokens()[document])) {
      throw new StorageException(
          series.corpus.slabs.filesOf(series.unit).getFirst().path(),
          "its tokens are not those that were counted; delete the indexes in "
              + IndexFolder.local(),
          null);
    }
    return tokens;
  }

  /// Returns what is wrong with a document that the form refuses.
  DataException failureOf(int document) {
    Documents all = documents();
    try {
      return all.located(
          new DataException(
              series.corpus.form.overlongProblem(tokensOf(all, document).length()),
              null,
              "pack",
              null),
          document);
    } catch (DataException e) {
      return all.located(e, document);
    }
  }
}
