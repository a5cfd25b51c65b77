package dev.millrace.csv;

import java.util.Arrays;

/// Some rows that are written alike, copied into one array so that they can be read column by
/// column.
///
/// A separator follows each row, and many follow the last. So every cell ends with one, and a
/// reader may load whole words with no test for the end. A row with too few cells runs on into the
/// next, which [#overrun] shows afterwards.
final class RowBlock {
  static final int MOST_ROWS = 128;

  /// A longer row is read where it lies.
  static final int LONGEST_ROW = 64 << 10;

  /// A block of this size stays in a core's first cache.
  private static final int USUAL_BYTES = 24 << 10;

  /// However wide they are, this many rows fill one cache line of a column.
  private static final int FEWEST_ROWS = 16;

  private static final int WORDS_PAST_THE_END = 4 * Long.BYTES;

  byte[] bytes = {};
  int count;

  /// For each row, its index in the batch, and where in [#bytes] its next cell starts.
  final int[] rows = new int[MOST_ROWS];

  final int[] next = new int[MOST_ROWS];

  /// Where the cells that are being read start.
  final int[] cellStarts = new int[MOST_ROWS];

  final Binding.Line[] lines = new Binding.Line[MOST_ROWS];
  private final int[] starts = new int[MOST_ROWS + 1];

  void add(Binding.Line line, int row) {
    lines[count] = line;
    rows[count] = row;
    next[count] = starts[count];
    starts[count + 1] = starts[count] + line.text.length + 1;
    count++;
  }

  boolean isFull() {
    return count == MOST_ROWS || (count >= FEWEST_ROWS && length() >= USUAL_BYTES);
  }

  int length() {
    return starts[count];
  }

  /// Copies the rows that were added, which should have `width` cells each.
  void copy(byte separator, int width) {
    int end = length() + width + WORDS_PAST_THE_END;
    if (bytes.length < end) {
      bytes = new byte[end + end / 8];
    }
    for (int i = 0; i < count; i++) {
      System.arraycopy(lines[i].text, 0, bytes, starts[i], lines[i].text.length);
      bytes[starts[i + 1] - 1] = separator;
    }
    Arrays.fill(bytes, length(), end, separator);
  }

  void skipSpaces() {
    for (int i = 0; i < count; i++) {
      while (bytes[next[i]] == ' ') {
        next[i]++;
      }
    }
  }

  /// Returns where the next cell of row `i` starts in the row's own text.
  int place(int i) {
    return next[i] - starts[i];
  }

  void moveTo(int i, int place) {
    next[i] = starts[i] + place;
  }

  /// Returns how far past its end row `i` has been read. That is negative if it has cells left.
  int overrun(int i) {
    return next[i] - starts[i + 1];
  }
}
