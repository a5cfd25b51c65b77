package dev.millrace.csv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Walks over the cells of one row.
final class Cells {
  static final String QUOTES_AS_TEXT =
      ". If quotes are plain text here, say so (quoting(NONE), or --quotes none)";

  private final byte[] row;
  private final Dialect dialect;

  /// The index at which the next cell starts, which is past the end after the last.
  int next;

  /// The current cell is `text[from, to)`.
  byte[] text;

  int from;
  int to;

  /// How the last cell that held a quote escaped it, or null if none has held one.
  @Nullable Quoting escapedBy;

  Cells(byte[] row, Dialect dialect) {
    this.row = row;
    this.dialect = dialect;
    this.text = row;
  }

  /// Returns all the cells of a row, or null if its quotes are wrong.
  static @Nullable List<String> split(byte[] row, Dialect dialect) {
    var all = new ArrayList<String>();
    try {
      for (var cells = new Cells(row, dialect); cells.advance(); ) {
        all.add(cells.toString());
      }
    } catch (DataException _) {
      return null;
    }
    return all;
  }

  boolean advance() {
    int at = next;
    if (at > row.length) {
      return false;
    }
    while (at < row.length && dialect.isPadding(row[at])) {
      at++;
    }
    text = row;
    from = at;
    if (at < row.length && row[at] == '"' && dialect.quoting() != Quoting.NONE) {
      at = unquote(at);
    } else {
      at = dialect.endOfCell(row, at);
      to = at;
    }
    next = at + 1;
    return true;
  }

  /// Makes `value` the current cell, as it is.
  void set(byte[] value) {
    text = value;
    from = 0;
    to = value.length;
  }

  private int unquote(int opening) {
    from = opening + 1;
    int closing = from;
    while (closing < row.length && row[closing] != '"' && row[closing] != '\\') {
      closing++;
    }
    to = closing;
    if (closing < row.length
        && (row[closing] == '\\' || Dialect.isEscape(row, closing, row.length, Quoting.DOUBLED))) {
      closing = unescape(opening);
    }
    int at = dialect.afterSpaces(row, closing + 1, row.length);
    if (at > row.length
        || (at < row.length && row[at] != dialect.separator() && !dialect.isPadding(row[at]))) {
      throw new DataException(
          "text follows a closing quote: a quote is not closed, or one inside a quoted cell is not doubled"
              + QUOTES_AS_TEXT);
    }
    return at;
  }

  /// Copies a quoted cell without its escapes, and returns the index of its closing quote.
  private int unescape(int opening) {
    Quoting style = requireNonNull(dialect.styleOf(row, opening, row.length, true));
    int closing = Dialect.closingQuote(row, opening, row.length, style);
    text = new byte[closing - opening];
    from = 0;
    to = 0;
    for (int at = opening + 1; at < closing; at++) {
      if (Dialect.isEscape(row, at, closing, style)) {
        escapedBy = style;
        at++;
      }
      text[to++] = row[at];
    }
    return closing;
  }

  /// Leaves out the spaces and tabs around the current cell.
  void trim() {
    while (from < to && (text[from] == ' ' || text[from] == '\t')) {
      from++;
    }
    while (from < to && (text[to - 1] == ' ' || text[to - 1] == '\t')) {
      to--;
    }
  }

  /// Returns the current cell.
  @Override
  public String toString() {
    return new String(text, from, to - from, UTF_8);
  }
}
