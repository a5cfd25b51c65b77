package dev.millrace.csv;

import dev.millrace.bytes.Frames;
import dev.millrace.columns.Columns;
import dev.millrace.columns.Raw;
import dev.millrace.columns.StringColumn;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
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
    this.fallback = feature == null ? null : feature.defaultValue().map(Raw::data).orElse(null);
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
  int read(byte[] text, int from, boolean utf8, Columns columns, int row) {
    if (kind == Kind.ALWAYS_UNUSUAL) {
      return UNUSUAL;
    }
    if (from == text.length || text[from] == separator) {
      return kind == Kind.UNWANTED || (!linedUp && storeDefault(columns, row)) ? from : UNUSUAL;
    }
    if (kind == Kind.NUMBER) {
      Object array = columns.array(target);
      int index = indexOf(columns, row);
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

  private int readQuoted(byte[] text, int opening, boolean utf8, Columns columns, int row) {
    int closing = opening + 1;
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

  private boolean storeText(byte[] text, int from, int to, boolean utf8, Columns columns, int row) {
    if (kind == Kind.TEXT && utf8) {
      StringColumn.store(columns.array(target), indexOf(columns, row), text, from, to);
    }
    return kind == Kind.UNWANTED || utf8;
  }

  private int indexOf(Columns columns, int row) {
    return columns.rowIn(target, row) * size + place;
  }

  private boolean storeDefault(Columns columns, int row) {
    if (fallback instanceof float[] floats) {
      ((float[]) columns.array(target))[indexOf(columns, row)] = floats[place];
    } else if (fallback != null) {
      StringColumn.copy(fallback, place, columns.array(target), indexOf(columns, row), 1);
    }
    return fallback != null;
  }

  /// Returns the first index of `wanted` from `from`, or the length. It tests eight bytes at a
  /// time.
  private static int find(byte[] text, int from, byte wanted) {
    int at = from;
    for (; at + Long.BYTES <= text.length; at += Long.BYTES) {
      long word = Frames.longAt(text, at) ^ (ONES * (wanted & 0xff));
      long hits = (word - ONES) & ~word & (ONES << 7);
      if (hits != 0) {
        return at + (Long.numberOfTrailingZeros(hits) >>> 3);
      }
    }
    while (at < text.length && text[at] != wanted) {
      at++;
    }
    return at;
  }
}
