package dev.millrace.format.records;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.millrace.codec.bytes.ReadBuffer;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/// Cuts UTF-8 text into lines or, given rules for quotes, into CSV rows, whose quoted cells may
/// hold line ends.
public abstract class LineRecords<T> extends Records<T> {

  private static final int NEEDS_MORE = -1;
  private static final int UNCLOSED = -2;
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;

  private final @Nullable QuoteRules quotes;
  private final RecordLimit limit;
  private int innerLines;
  private boolean ended;

  /// Makes a reader whose next line has the number `line`.
  protected LineRecords(
      ReadBuffer buffer, long line, @Nullable QuoteRules quotes, RecordLimit limit) {
    super(buffer, line);
    this.quotes = quotes;
    this.limit = limit;
  }

  /// Takes one line or row, without its line end.
  protected abstract void accept(byte[] text, long line, long offset, Sink<T> sink);

  /// Returns how many line ends lie inside the quoted cells of the row that [#accept] is given.
  protected final int innerLines() {
    return innerLines;
  }

  /// Returns what a user can do about a quote that is not closed, to end the message with.
  protected String quoteAdvice() {
    return "";
  }

  /// Called at the end of the file.
  protected void finish() {}

  @Override
  public final boolean read(Sink<T> sink) throws IOException {
    while (!sink.isFull() && buffer.offset() < stop) {
      if (ended && buffer.available() == 0) {
        finish();
        return false;
      }
      int end = findEnd();
      if (end >= 0 && end - buffer.position <= limit.bytes()) {
        accept(buffer.copy(0, end - buffer.position), record, buffer.offset(), sink);
        record += 1 + innerLines;
        passLineEnd(end);
      } else if (sink.hasAny()) {
        return true;
      } else if (end == NEEDS_MORE && buffer.available() <= limit.bytes() + 2) {
        ended =
            !buffer.fill(
                (int)
                    Math.min(limit.bytes() + 3L, buffer.available() + 1L + buffer.available() / 2));
      } else {
        String problem =
            end == UNCLOSED
                ? "a quote opens here and is never closed" + quoteAdvice()
                : innerLines > 0
                    ? "a quote that opens here is not closed within " + limit + quoteAdvice()
                    : "the line is longer than " + limit;
        sink.fail(problem, record++, buffer.offset());
        skipLine(Long.MAX_VALUE);
      }
    }
    return true;
  }

  /// Looks for the start of a line, which may lie inside a quoted cell.
  @Override
  protected final boolean seekRecord(long end) throws IOException {
    skipLine(Long.MAX_VALUE);
    return buffer.offset() < end;
  }

  /// Keeps to the lines that start from the offset `from` to before `to`. The buffer must be one
  /// byte before `from`, unless that is 0.
  public final void keepTo(long from, long to) throws IOException {
    stop = to;
    buffer.endNear(to, Long.MAX_VALUE);
    if (from > 0) {
      skipLine(to);
    }
  }

  private void passLineEnd(int end) {
    byte[] bytes = buffer.bytes;
    buffer.position =
        end == buffer.limit
            ? end
            : bytes[end] == '\r' && end + 1 < buffer.limit && bytes[end + 1] == '\n'
                ? end + 2
                : end + 1;
  }

  private void skipLine(long most) throws IOException {
    while (buffer.offset() < most && (buffer.fill(2) || buffer.available() > 0)) {
      if (buffer.bytes[buffer.position] == '\n' || buffer.bytes[buffer.position] == '\r') {
        passLineEnd(buffer.position);
        return;
      }
      buffer.position++;
    }
  }

  /// Returns the index of the line end that ends this row, or `buffer.limit` if the file ends
  /// without one. Returns `NEEDS_MORE` or `UNCLOSED` if it finds no end.
  private int findEnd() {
    byte[] bytes = buffer.bytes;
    int end = buffer.limit;
    innerLines = 0;
    for (int at = special(bytes, buffer.position, end);
        at < end;
        at = special(bytes, at + 1, end)) {
      byte found = bytes[at];
      if (found == '\n') {
        return at;
      }
      if (found == '\r') {
        return at + 1 < end || ended ? at : NEEDS_MORE;
      }
      if (found == '"' && quotes != null && quotes.opensCell(bytes, buffer.position, at)) {
        at = closingQuote(quotes, bytes, at, end);
        if (at == end) {
          return ended ? UNCLOSED : NEEDS_MORE;
        }
      }
    }
    return ended ? end : NEEDS_MORE;
  }

  /// Returns the index of the quote that closes a cell, and counts the line ends inside the cell. A
  /// quote is either doubled or closes the cell. The dialect is asked only about a quote that
  /// follows a backslash.
  private int closingQuote(QuoteRules rules, byte[] bytes, int opening, int end) {
    int closing = -1;
    for (int at = special(bytes, opening + 1, end); at < end; at = special(bytes, at + 1, end)) {
      if (bytes[at] == '"') {
        if (closing < 0 && bytes[at - 1] == '\\') {
          closing = rules.closingQuote(bytes, opening, end, ended);
        }
        if (closing < 0 ? at + 1 == end || bytes[at + 1] != '"' : at == closing) {
          return at;
        }
        at += closing < 0 ? 1 : 0;
      } else if (bytes[at] == '\r' || (bytes[at] == '\n' && bytes[at - 1] != '\r')) {
        innerLines++;
      }
    }
    return end;
  }

  /// Returns the first index of a quote, or of a byte whose value is 0 to 13, which includes LF and
  /// CR. Returns `end` if there is none. It tests eight bytes at a time.
  private int special(byte[] bytes, int from, int end) {
    // Where quotes mean nothing, a line feed takes their place.
    byte quote = (byte) (quotes == null ? '\n' : '"');
    int at = from;
    for (; at + Long.BYTES <= end; at += Long.BYTES) {
      long word = (long) LONG.get(bytes, at);
      long marks = word ^ (ONES * quote);
      long hits = (((word - ONES * ('\r' + 1)) & ~word) | ((marks - ONES) & ~marks)) & (ONES << 7);
      if (hits != 0) {
        return at + (Long.numberOfTrailingZeros(hits) >>> 3);
      }
    }
    while (at < end && bytes[at] != quote && (bytes[at] < 0 || bytes[at] > '\r')) {
      at++;
    }
    return at;
  }
}
