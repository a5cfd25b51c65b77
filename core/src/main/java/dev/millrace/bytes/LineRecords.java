package dev.millrace.bytes;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/// Cuts UTF-8 text into lines or, given a separator, into CSV rows, whose quoted cells may hold
/// line ends. A quote opens a cell only at the cell's start, so `5" disk` is plain text.
public abstract class LineRecords<T> extends Records<T> {
  public static final int NO_QUOTING = 0x100;

  private static final int NEEDS_MORE = -1;
  private static final int UNCLOSED = -2;
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;

  private final int separator;
  private final boolean spaced;
  private final Limit limit;
  private int innerLines;
  private boolean ended;

  /// Makes a reader whose next line has the number `line`.
  ///
  /// @param spaced whether spaces may stand between a separator and a quote
  protected LineRecords(Window window, long line, int separator, boolean spaced, Limit limit) {
    super(window, line);
    this.separator = separator;
    this.spaced = spaced;
    this.limit = limit;
  }

  /// Takes one line or row, without its line end.
  protected abstract void accept(byte[] text, long line, long offset, Sink<T> sink);

  /// Is called at the end of the file.
  protected void finish() {}

  @Override
  public final boolean read(Sink<T> sink) throws IOException {
    while (!sink.isFull()) {
      if (ended && window.available() == 0) {
        finish();
        return false;
      }
      int end = findEnd();
      if (end >= 0 && end - window.position <= limit.bytes()) {
        accept(window.copy(0, end - window.position), record, window.offset(), sink);
        record += 1 + innerLines;
        passLineEnd(end);
      } else if (sink.hasAny()) {
        return true;
      } else if (end == NEEDS_MORE && window.available() <= limit.bytes() + 2) {
        ended =
            !window.fill(
                (int)
                    Math.min(limit.bytes() + 3L, window.available() + 1L + window.available() / 2));
      } else {
        String problem =
            end == UNCLOSED
                ? "a quote opens here and is never closed"
                : innerLines > 0
                    ? "a quote that opens here is not closed within " + limit
                    : "the line is longer than " + limit;
        sink.fail(problem, record++, window.offset());
        skipLine();
      }
    }
    return true;
  }

  private void passLineEnd(int end) {
    byte[] bytes = window.bytes;
    window.position =
        end == window.limit
            ? end
            : bytes[end] == '\r' && end + 1 < window.limit && bytes[end + 1] == '\n'
                ? end + 2
                : end + 1;
  }

  private void skipLine() throws IOException {
    while (window.fill(2) || window.available() > 0) {
      if (window.bytes[window.position] == '\n' || window.bytes[window.position] == '\r') {
        passLineEnd(window.position);
        return;
      }
      window.position++;
    }
  }

  /// Returns the index of the line end that ends this row, or the limit for a last row with none.
  private int findEnd() {
    byte[] bytes = window.bytes;
    int end = window.limit;
    innerLines = 0;
    for (int at = special(bytes, window.position, end);
        at < end;
        at = special(bytes, at + 1, end)) {
      byte found = bytes[at];
      if (found == '\n') {
        return at;
      }
      if (found == '\r') {
        return at + 1 < end || ended ? at : NEEDS_MORE;
      }
      if (found == '"' && separator != NO_QUOTING && startsCell(bytes, at)) {
        at = closingQuote(bytes, at + 1, end);
        if (at == end) {
          return ended ? UNCLOSED : NEEDS_MORE;
        }
      }
    }
    return ended ? end : NEEDS_MORE;
  }

  private boolean startsCell(byte[] bytes, int quote) {
    int before = quote - 1;
    while (spaced && before >= window.position && bytes[before] == ' ') {
      before--;
    }
    return before < window.position || bytes[before] == separator;
  }

  private int closingQuote(byte[] bytes, int from, int end) {
    for (int at = special(bytes, from, end); at < end; at = special(bytes, at + 1, end)) {
      if (bytes[at] == '"') {
        if (at + 1 == end || bytes[at + 1] != '"') {
          return at;
        }
        at++;
      } else if (bytes[at] == '\r' || (bytes[at] == '\n' && bytes[at - 1] != '\r')) {
        innerLines++;
      }
    }
    return end;
  }

  /// Returns the first index of a quote or of a byte up to CR, or `end`. It tests eight at a time.
  private static int special(byte[] bytes, int from, int end) {
    int at = from;
    for (; at + Long.BYTES <= end; at += Long.BYTES) {
      long word = (long) LONG.get(bytes, at);
      long quotes = word ^ (ONES * '"');
      long hits =
          (((word - ONES * ('\r' + 1)) & ~word) | ((quotes - ONES) & ~quotes)) & (ONES << 7);
      if (hits != 0) {
        return at + (Long.numberOfTrailingZeros(hits) >>> 3);
      }
    }
    while (at < end && bytes[at] != '"' && (bytes[at] < 0 || bytes[at] > '\r')) {
      at++;
    }
    return at;
  }
}
