package dev.millrace.loader.tokens;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.threads.Futures;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/// Cuts rows from the windows of a tape. It prepares each window while the one before is given out.
/// One thread uses it.
final class TokenLane implements AutoCloseable {
  /// A lane that finds nothing in so many windows, beyond a few passes, never will.
  private static final int MOST_EMPTY_WINDOWS = 1000;

  /// A window, and how much of its extent lies before the lane's first row.
  private record Entered(@Nullable TokenWindow window, long passed) {}

  private final Corpus corpus;
  private final Crew crew;
  private final Tape tape;

  /// Null if the bad documents are reported elsewhere.
  private final @Nullable Faults faults;

  private final boolean liesEndToEnd;
  private @Nullable Future<Entered> upcoming;
  private @Nullable TokenWindow window;
  private boolean isRead;
  private boolean hasEnded;
  private long emptyWindows;

  /// The next row or, where documents lie end to end, the next document and how much of it is in
  /// earlier rows.
  private int at;

  private int used;

  /// Opens the rows after so much of the tape's extent.
  TokenLane(Corpus corpus, Crew crew, Tape tape, long passed, @Nullable Faults faults) {
    this.corpus = corpus;
    this.crew = crew;
    this.tape = tape;
    this.faults = faults;
    this.liesEndToEnd = corpus.form.mode() == RowForm.Mode.END_TO_END;
    this.upcoming = crew.start(() -> enter(passed, false));
  }

  private Entered enter(long passed, boolean reads) {
    for (long left = passed; ; ) {
      TokenWindow next = tape.next(left > 0);
      if (next == null || left == 0 || left < next.extent()) {
        if (next != null && reads) {
          read(next);
        }
        return new Entered(next, left);
      }
      left -= next.extent();
    }
  }

  private static void read(TokenWindow window) {
    for (Slab slab : window.slabs) {
      var _ = slab.read();
    }
  }

  private int size(TokenWindow present) {
    return liesEndToEnd ? present.documents() : present.rows();
  }

  private void prepareNext() {
    if (upcoming == null) {
      boolean reads = isRead;
      upcoming = crew.start(() -> enter(0, reads));
    }
  }

  /// Returns the window that has the next row or document, or null at the end.
  private @Nullable TokenWindow advance(boolean isOwn) {
    while (!hasEnded && (window == null || at == size(window))) {
      TokenWindow left = window;
      if (left != null) {
        var _ = crew.start(left::finish);
      }
      prepareNext();
      begin(Futures.await(requireNonNull(upcoming), "waiting for input"));
    }
    TokenWindow present = window;
    if (present != null && isOwn && !isRead) {
      read(present);
      isRead = true;
    }
    if (present != null && 2L * at >= size(present) - 1) {
      prepareNext();
    }
    return present;
  }

  private void begin(Entered entered) {
    TokenWindow next = entered.window;
    window = next;
    upcoming = null;
    isRead = false;
    hasEnded = next == null;
    at = liesEndToEnd ? 0 : (int) entered.passed;
    used = 0;
    if (next == null) {
      return;
    }
    if (++emptyWindows > MOST_EMPTY_WINDOWS + 4L * corpus.bytes / corpus.slabs.slabBytes()) {
      throw new DataException(
          "the documents have no tokens",
          Origin.ofFile(corpus.files.getFirst().path()),
          null,
          null);
    }
    for (long left = liesEndToEnd ? entered.passed : 0; left > 0; ) {
      int size = Math.max(0, next.sizeAt(at));
      used = left < size ? (int) left : 0;
      at += left < size ? 0 : 1;
      left -= size;
    }
    if (faults != null && !liesEndToEnd) {
      faults.reportAll(next);
      if (next.overlong() > 0) {
        corpus.tellOfOverlong("some");
      }
    }
  }

  /// Returns the next row, which is short only at the end of the tape.
  ///
  /// @param isOwn whether its documents will be needed
  List<Slice> next(boolean isOwn) {
    if (!liesEndToEnd) {
      List<Slice> row = requireNonNull(advance(isOwn)).row(at++);
      emptyWindows = 0;
      return row;
    }
    var row = new ArrayList<Slice>();
    TokenWindow present;
    for (int room = corpus.form.limit(); room > 0 && (present = advance(isOwn)) != null; ) {
      int size = present.sizeAt(at);
      if (size != RowForm.NO_PLACE) {
        row.add(present.slice(at, used, used + Math.min(room, size - used)));
        used += row.getLast().size();
        room -= row.getLast().size();
        emptyWindows = 0;
      } else if (faults != null && isOwn && present.isRefused(at)) {
        faults.report(present, at);
      }
      if (used >= size) {
        at++;
        used = 0;
      }
    }
    return row;
  }

  /// Lets go of the tape, once it is no longer being read.
  @Override
  public void close() {
    Future<?> pending = upcoming != null ? upcoming : CompletableFuture.completedFuture(true);
    var _ =
        crew.start(() -> {
          var _ = Futures.await(pending, "waiting for input");
          tape.close();
          return true;
        });
  }
}
