package dev.millrace.python;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.millrace.error.DataException;
import dev.millrace.tensor.CodedColumn;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnView;
import dev.millrace.tensor.PaddedColumn;
import dev.millrace.tensor.PaddedStrings;
import dev.millrace.tensor.Shape;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.List;

/// Writes strings, or fixed lists of them, in NumPy's dtype `S`. Each is filled up with zeros to a
/// whole number of words.
final class FixedWidth {
  private static final long MOST_BYTES = 1 << 30;

  /// The words that are made in the cache, and then copied out together.
  private static final int WORDS_AT_ONCE = 1024;

  /// A dictionary lists its values as they first occur, so the common ones come first.
  private static final int COMMON_ENTRIES = 32;

  private static final ValueLayout.OfLong WORD = ValueLayout.JAVA_LONG.withOrder(LITTLE_ENDIAN);

  private final String name;
  private final int each;
  private final long[] made;
  private final int[] rare;

  private FixedWidth(String name, int each, int strings) {
    this.name = name;
    this.each = each;
    this.made = new long[each * Math.clamp(WORDS_AT_ONCE / each, 1, Math.max(1, strings))];
    this.rare = new int[made.length / each];
  }

  static int neededBy(Column strings) {
    return Math.ceilDiv(Math.max(1, strings.longest()), Long.BYTES) * Long.BYTES;
  }

  static Layout.Described add(String name, ColumnView column, int leastWidth, Layout layout) {
    Shape shape = column.type().shape().prepend(column.length());
    List<Rows> stored = Rows.in(shape.rank() == 1 ? column : column.plain().leaf());
    // The width, and any error, must follow from this batch alone, and not from its sources' other
    // rows.
    boolean fit = fit(stored, leastWidth);
    List<Rows> runs = fit ? stored : Rows.in(column.plain().leaf());
    int width =
        fit ? leastWidth : Math.max(leastWidth, neededBy(runs.getFirst().holders().getFirst()));
    long bytes = (long) width * shape.size();
    if (bytes > MOST_BYTES) {
      throw refusal(name, "has about " + width + " bytes");
    }
    long offset =
        layout.add(
            bytes, out -> new FixedWidth(name, width / Long.BYTES, shape.size()).write(runs, out));
    return new Layout.Placed("S" + width, shape, 0, offset);
  }

  private static boolean fit(List<Rows> runs, int width) {
    for (Rows run : runs) {
      if (run.column() instanceof PaddedColumn padded) {
        if (padded.strings().each() * Long.BYTES > width) {
          return false;
        }
        continue;
      }
      for (Column strings : run.holders()) {
        if (strings.longest() > width
            || (run.column() instanceof CodedColumn
                && !strings.padded(width / Long.BYTES).isExact())) {
          return false;
        }
      }
    }
    return true;
  }

  private void write(List<Rows> runs, MemorySegment out) {
    long at = 0;
    for (Rows run : runs) {
      if (run.column() instanceof PaddedColumn padded && padded.strings().each() == each) {
        MemorySegment.copy(
            padded.strings().words(), run.from() * each, out, WORD, at, run.count() * each);
        at += (long) run.count() * each * Long.BYTES;
        continue;
      }
      for (int done = 0, count; done < run.count(); done += count) {
        count = Math.min(run.count() - done, made.length / each);
        if (run.column() instanceof CodedColumn coded) {
          lookUp(coded, run.from() + done, count);
        } else if (run.column() instanceof PaddedColumn padded) {
          widen(padded.strings(), run.from() + done, count);
        } else if (!PaddedStrings.of((Column) run.column(), run.from() + done, count, each, made)
            .isExact()) {
          throw refusal(name, "ends in a zero byte");
        }
        MemorySegment.copy(made, 0, out, WORD, at, count * each);
        at += (long) count * each * Long.BYTES;
      }
    }
  }

  private void widen(PaddedStrings narrow, int first, int count) {
    Arrays.fill(made, 0, count * each, 0);
    long[] words = narrow.words();
    int own = narrow.each();
    for (int word = 0; word < own; word++) {
      for (int i = 0; i < count; i++) {
        made[i * each + word] = words[(first + i) * own + word];
      }
    }
  }

  private void lookUp(CodedColumn coded, int first, int count) {
    var tables = new long[coded.dictionaries().size()][];
    for (int d = 0; d < tables.length; d++) {
      tables[d] = coded.dictionaries().get(d).padded(each).words();
    }
    int[] codes = coded.codes();
    int bits = coded.rowBits();
    int mask = (1 << bits) - 1;
    long[] into = made;
    int words = each;

    touchRare(tables, coded, first, count);
    if (words == 2) {
      for (int i = 0; i < count; i++) {
        long[] table = tables[codes[first + i] >>> bits];
        int at = 2 * (codes[first + i] & mask);
        into[2 * i + 1] = table[at + 1];
        into[2 * i] = table[at];
      }
      return;
    }
    for (int word = 0; word < words; word++) {
      for (int i = 0; i < count; i++) {
        into[i * words + word] =
            tables[codes[first + i] >>> bits][(codes[first + i] & mask) * words + word];
      }
    }
  }

  /// Reads the entries that are unlikely to be in the cache. Among all the others they lie so far
  /// apart that the processor would wait for one at a time.
  private void touchRare(long[][] tables, CodedColumn coded, int first, int count) {
    int[] codes = coded.codes();
    int bits = coded.rowBits();
    int mask = (1 << bits) - 1;
    int[] chosen = rare;
    int found = 0;
    for (int i = first; i < first + count; i++) {
      chosen[found] = codes[i];
      found += (COMMON_ENTRIES - (codes[i] & mask)) >>> 31;
    }
    long sum = 0;
    for (int i = 0; i < found; i++) {
      sum += tables[chosen[i] >>> bits][(chosen[i] & mask) * each];
    }
    made[0] = sum; // Otherwise the compiler would drop the reads.
  }

  private static DataException refusal(String name, String problem) {
    return new DataException(
        "a value of '"
            + name
            + "' "
            + problem
            + ". The first rows had short text, so the column has NumPy's dtype S, which cannot hold that; pass types={'"
            + name
            + "': 'object'}");
  }
}
