package dev.millrace.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.error.DataException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Walks over the cells of one row.
final class Cells {
  private final byte[] row;
  private final byte separator;
  private final boolean spaced;

  /// The index at which the next cell starts, which is past the end after the last.
  int next;

  /// The current cell is `text[from, to)`.
  byte[] text;

  int from;
  int to;

  Cells(byte[] row, byte separator, boolean spaced) {
    this.row = row;
    this.separator = separator;
    this.spaced = spaced;
    this.text = row;
  }

  /// Returns all the cells of a row, or null if its quotes are wrong.
  static @Nullable List<String> split(byte[] row, byte separator, boolean spaced) {
    var all = new ArrayList<String>();
    try {
      for (var cells = new Cells(row, separator, spaced); cells.advance(); ) {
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
    while (spaced && at < row.length && row[at] == ' ') {
      at++;
    }
    text = row;
    from = at;
    if (at < row.length && row[at] == '"') {
      at = unquote(at + 1);
    } else {
      while (at < row.length && row[at] != separator) {
        at++;
      }
      to = at;
    }
    next = at + 1;
    return true;
  }

  private int unquote(int start) {
    int at = start;
    int doubled = 0;
    while (at < row.length && (row[at] != '"' || (at + 1 < row.length && row[at + 1] == '"'))) {
      doubled += row[at] == '"' ? 1 : 0;
      at += row[at] == '"' ? 2 : 1;
    }
    from = start;
    to = at;
    if (doubled > 0) {
      text = new byte[at - start - doubled];
      from = 0;
      to = 0;
      for (int i = start; i < at; i += row[i] == '"' ? 2 : 1) {
        text[to++] = row[i];
      }
    }
    do {
      at++;
    } while (at < row.length && row[at] == ' ' && separator != ' ');
    if (at > row.length || (at < row.length && row[at] != separator)) {
      throw new DataException(
          "text follows a closing quote: a quote is not closed, or one inside a quoted cell is not doubled");
    }
    return at;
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
