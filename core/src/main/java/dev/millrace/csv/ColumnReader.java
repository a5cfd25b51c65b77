package dev.millrace.csv;

import dev.millrace.codec.bytes.Frames;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Tensor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Reads the usual cells of one column straight from a row's bytes: bare numbers and text, empty
/// cells, and quoted text with no escapes. [CellParser] reads all others, and explains each fault.
final class ColumnReader {
  /// What [#read] returns for a cell that it leaves to [CellParser].
  static final int UNUSUAL = -1;

  private static final long ONES = 0x0101010101010101L;

  private enum Kind {
    NUMBER,
    TEXT,
    UNWANTED,
    /// Lined-up columns, and words or numbers that the user named as missing, need [CellParser].
    ALWAYS_UNUSUAL
  }

  private final Kind kind;
  private final int target;
  private final int size;
  private final int place;
  private final int mark;
  private final boolean inferred;
  private final byte separator;
  private final boolean quotes;
  private final boolean linedUp;

  /// The values of the feature's default, or null.
  private final @Nullable Object fallback;

  /// Whether an empty cell is a null.
  private final boolean nullable;

  ColumnReader(Binding binding, int column, List<Options.Target> targets, Options options) {
    Dialect dialect = binding.layout.dialect();
    this.target = binding.target[column];
    this.place = binding.place[column];
    this.mark = binding.markBytes[column];
    this.separator = dialect.separator();
    this.quotes = dialect.quoting() != Quoting.NONE;
    this.linedUp = dialect.gap() > 0;
    Feature<?> feature = target < 0 ? null : targets.get(target).feature();
    this.size = feature == null ? 0 : feature.shape().size();
    this.inferred = feature != null && targets.get(target).inferred();
    this.fallback = feature == null ? null : feature.defaultValue().map(Tensor::array).orElse(null);
    this.nullable = feature != null && fallback == null && targets.get(target).optional();
    if (feature == null) {
      this.kind = linedUp ? Kind.ALWAYS_UNUSUAL : Kind.UNWANTED;
    } else if (feature.dtype() == DType.BYTES) {
      this.kind = linedUp || options.missing != null ? Kind.ALWAYS_UNUSUAL : Kind.TEXT;
    } else {
      boolean named =
          options.missing != null && options.missing.stream().anyMatch(Numerals::isNumber);
      this.kind = named ? Kind.ALWAYS_UNUSUAL : Kind.NUMBER;
    }
  }

  /// Stores the cell that starts at `from`, and returns the index after it, or [#UNUSUAL].
  ///
  /// @param utf8 whether the whole row is valid UTF-8
  int read(byte[] text, int from, boolean utf8, ColumnBuilder[] columns, int row) {
    if (kind == Kind.ALWAYS_UNUSUAL) {
      return UNUSUAL;
    }
    if (from == text.length || text[from] == separator) {
      return kind == Kind.UNWANTED || (!linedUp && storeDefault(columns, row)) ? from : UNUSUAL;
    }
    if (kind == Kind.NUMBER) {
      Object array = columns[target].values();
      int index = indexOf(row);
      int end = ShortNumbers.store(text, from, separator, mark, array, index, inferred);
      return end >= 0 || mark != '.' || linedUp
          ? end
          : LongNumbers.store(text, from, find(text, from, separator), array, index, inferred);
    }
    if (quotes && text[from] == '"') {
      return readQuoted(text, from, utf8, columns, row);
    }
    int end = find(text, from, separator);
    return storeText(text, from, end, utf8, columns, row) ? end : UNUSUAL;
  }

  /// Stores this column's cells of the block's rows from `first`, as far as one that is not bare
  /// text or a short number. Returns that row, or the number of rows.
  int readUsual(RowBlock block, int first, ColumnBuilder[] columns) {
    return switch (kind) {
      case NUMBER -> readNumbers(block, first, columns[target]);
      case TEXT -> readTexts(block, first, columns[target]);
      case UNWANTED -> passOver(block, first);
      case ALWAYS_UNUSUAL -> first;
    };
  }

  private int readNumbers(RowBlock block, int first, ColumnBuilder column) {
    byte[] bytes = block.bytes;
    Object array = column.values();
    boolean mayBeEmpty = nullable || fallback != null;
    int i = first;
    // A column of short integers stays in this loop, and any other soon leaves it.
    for (; i < block.count; i++) {
      int at = block.next[i];
      int end =
          ShortNumbers.storeInteger(
              bytes, at, separator, fallback, place, array, indexOf(block.rows[i]), inferred);
      if (end < 0 || (!mayBeEmpty && end == at)) {
        break;
      }
      if (nullable && end == at) {
        column.setNull(block.rows[i]);
      }
      block.next[i] = end + 1;
    }
    for (; i < block.count; i++) {
      int at = block.next[i];
      int end =
          bytes[at] == separator
              ? UNUSUAL
              : ShortNumbers.store(
                  bytes, at, separator, mark, array, indexOf(block.rows[i]), inferred);
      if (end < 0) {
        break;
      }
      block.next[i] = end + 1;
    }
    return i;
  }

  private int readTexts(RowBlock block, int first, ColumnBuilder column) {
    byte[] bytes = block.bytes;
    int[] next = block.next;
    int[] starts = block.cellStarts;
    int shortest =
        nullable || (fallback instanceof byte[][] texts && texts[place].length == 0) ? 0 : 1;
    int i = first;
    for (int count = block.count; i < count; i++) {
      int at = next[i];
      int end = endOfCell(bytes, at);
      if (end - at < shortest || bytes[at] == '"') {
        break;
      }
      starts[i] = at;
      next[i] = end + 1;
    }
    // One string alone gets an array of its own length.
    if (size == 1 && i - first > 1) {
      column.setCells(block.rows, first, i, bytes, starts, next, nullable);
      return i;
    }
    for (int cell = first; cell < i; cell++) {
      column.setBytes(indexOf(block.rows[cell]), bytes, starts[cell], next[cell] - 1);
      if (nullable && next[cell] - 1 == starts[cell]) {
        column.setNull(block.rows[cell]);
      }
    }
    return i;
  }

  private int passOver(RowBlock block, int first) {
    int i = first;
    for (; i < block.count && block.bytes[block.next[i]] != '"'; i++) {
      block.next[i] = endOfCell(block.bytes, block.next[i]) + 1;
    }
    return i;
  }

  /// Finds the next separator in a block. Lengths vary at random, so no branch depends on one that
  /// is under 16.
  private int endOfCell(byte[] bytes, int from) {
    int inFirst = firstIn(Frames.longAt(bytes, from), separator);
    int inSecond = firstIn(Frames.longAt(bytes, from + Long.BYTES), separator);
    int length = inFirst + (inSecond & -(inFirst >>> 3));
    return length < 2 * Long.BYTES ? from + length : find(bytes, from + length, separator);
  }

  /// Returns the index of the first byte of `word` that is `wanted`, or 8.
  private static int firstIn(long word, byte wanted) {
    long zeroIfWanted = word ^ (ONES * (wanted & 0xff));
    return Long.numberOfTrailingZeros((zeroIfWanted - ONES) & ~zeroIfWanted & (ONES << 7)) >>> 3;
  }

  private int readQuoted(byte[] text, int opening, boolean utf8, ColumnBuilder[] columns, int row) {
    int closing = opening + 1;
    for (int plain = Long.BYTES;
        plain == Long.BYTES && closing + plain <= text.length;
        closing += plain) {
      long word = Frames.longAt(text, closing);
      plain = Math.min(firstIn(word, (byte) '"'), firstIn(word, (byte) '\\'));
    }
    while (closing < text.length && text[closing] != '"' && text[closing] != '\\') {
      closing++;
    }
    boolean plain =
        closing > opening + 1
            && closing < text.length
            && text[closing] == '"'
            && (closing + 1 == text.length || text[closing + 1] == separator);
    return plain && storeText(text, opening + 1, closing, utf8, columns, row)
        ? closing + 1
        : UNUSUAL;
  }

  private boolean storeText(
      byte[] text, int from, int to, boolean utf8, ColumnBuilder[] columns, int row) {
    if (kind == Kind.TEXT && utf8) {
      columns[target].setBytes(indexOf(row), text, from, to);
    }
    return kind == Kind.UNWANTED || utf8;
  }

  private int indexOf(int row) {
    return row * size + place;
  }

  private boolean storeDefault(ColumnBuilder[] columns, int row) {
    if (fallback != null) {
      columns[target].set(indexOf(row), fallback, place, 1);
    } else if (nullable) {
      columns[target].setNull(row);
    }
    return fallback != null || nullable;
  }

  /// Returns the first index of `wanted` from `from`, or the length. It tests eight bytes at a
  /// time.
  private static int find(byte[] text, int from, byte wanted) {
    int at = from;
    for (; at + Long.BYTES <= text.length; at += Long.BYTES) {
      int found = firstIn(Frames.longAt(text, at), wanted);
      if (found < Long.BYTES) {
        return at + found;
      }
    }
    while (at < text.length && text[at] != wanted) {
      at++;
    }
    return at;
  }
}
