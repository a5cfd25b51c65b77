package dev.millrace.csv;

import dev.millrace.columns.Columns;
import dev.millrace.columns.Numbers;
import dev.millrace.columns.Raw;
import dev.millrace.error.DataException;
import dev.millrace.operator.RowStep;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/// Parses CSV rows, straight into a batch's arrays where there is one.
final class RowParser implements RowStep<Binding.Line> {
  /// Powers of ten that a double holds exactly.
  private static final double[] POWERS =
      DoubleStream.iterate(1, power -> power * 10).limit(16).toArray();

  private final List<Options.Target> targets;
  private final Feature<?>[] keys;
  private final int[] sizes;
  private final Options options;
  private final CellParser cellParser;

  /// Whether no text that the user has named as missing looks like a number, as `-999` does.
  private final boolean numbersArePresent;

  RowParser(List<Options.Target> targets, Options options) {
    this.targets = targets;
    this.keys = targets.stream().map(Options.Target::feature).toArray(Feature<?>[]::new);
    this.sizes = Arrays.stream(keys).mapToInt(key -> key.shape().size()).toArray();
    this.options = options;
    this.cellParser = new CellParser(options);
    this.numbersArePresent =
        options.missing == null || options.missing.stream().noneMatch(Numerals::isNumber);
  }

  @Override
  public String describe() {
    return "parse CSV";
  }

  @Override
  public String identity() {
    return options.identity() + Numbers.describe(keys) + targets;
  }

  @Override
  public Row apply(Binding.Line line) {
    var columns = new Columns(keys, 1);
    BitSet missing = parse(line, columns, 0);
    Row row = columns.toRow();
    if (missing != null) {
      missing.stream().forEach(target -> Raw.clear(row, target));
    }
    return row;
  }

  @Override
  public Feature<?>[] schema(Binding.Line line) {
    return keys;
  }

  @Override
  public void write(Binding.Line line, long key, Columns columns, int row) {
    if (parse(line, columns, row) != null) {
      throw new DataException("a value is missing, so the row cannot be batched");
    }
  }

  /// Returns the inferred targets whose values are missing, or null if there are none.
  private @Nullable BitSet parse(Binding.Line line, Columns columns, int row) {
    Binding binding = line.binding;
    byte[] text = line.text;
    byte separator = binding.layout.separator();
    int width = binding.target.length;
    BitSet missing = null;
    Cells cells = null;
    int at = 0;
    for (int c = 0; c < width; c++) {
      if (at > text.length) {
        throw wrongWidth(line);
      }
      int t = binding.target[c];
      int index = t < 0 ? 0 : row * sizes[t] + binding.place[c];
      int end =
          t < 0 || !numbersArePresent
              ? -1
              : shortNumber(
                  text,
                  at,
                  separator,
                  binding.marks[c],
                  columns.array(t),
                  index,
                  targets.get(t).inferred());
      if (end >= 0) {
        at = end + 1;
        continue;
      }
      cells = cells != null ? cells : new Cells(text, separator, binding.layout.spaced());
      cells.next = at;
      cells.advance();
      at = cells.next;
      try {
        if (t >= 0
            && !cellParser.store(cells, binding, c, targets.get(t), columns.array(t), index)) {
          missing = missing != null ? missing : new BitSet();
          missing.set(t);
        }
      } catch (DataException e) {
        // A lost or extra separator shifts the cells, and is then the real fault.
        List<String> all = Cells.split(text, separator, binding.layout.spaced());
        throw all != null && !fits(all, width) ? wrongWidth(line) : e;
      }
    }
    if (at <= text.length && !fits(Cells.split(text, separator, binding.layout.spaced()), width)) {
      throw wrongWidth(line);
    }
    return missing;
  }

  private static boolean fits(@Nullable List<String> cells, int width) {
    return cells != null
        && cells.size() >= width
        && cells.stream().skip(width).allMatch(String::isBlank);
  }

  private static DataException wrongWidth(Binding.Line line) {
    Layout layout = line.binding.layout;
    int count = 0;
    for (var cells = new Cells(line.text, layout.separator(), layout.spaced()); cells.advance(); ) {
      count++;
    }
    return new DataException(
        "expected " + layout.names().size() + " fields, one for each column, but found " + count);
  }

  /// Stores a bare number of up to 15 digits, and returns the index after it. Returns -1 for any
  /// other cell. Such digits and their power of ten are exact doubles, so one division rounds
  /// right.
  private static int shortNumber(
      byte[] text,
      int from,
      byte separator,
      Numerals.Mark mark,
      Object array,
      int index,
      boolean inferred) {
    int end = text.length;
    boolean negative = from < end && text[from] == '-';
    int first = negative ? from + 1 : from;
    int at = first;
    long digits = 0;
    for (int digit; at < end && (digit = text[at] - '0') >= 0 && digit <= 9; at++) {
      digits = digits * 10 + digit;
    }
    int whole = at - first;
    int decimals = 0;
    if (at < end && text[at] != separator) {
      if (mark == Numerals.Mark.EITHER || text[at] != (mark == Numerals.Mark.POINT ? '.' : ',')) {
        return -1;
      }
      int point = ++at;
      for (int digit; at < end && (digit = text[at] - '0') >= 0 && digit <= 9; at++) {
        digits = digits * 10 + digit;
      }
      decimals = at - point;
      if (decimals == 0 || (at < end && text[at] != separator)) {
        return -1;
      }
    }
    if (whole == 0 || whole + decimals > 15 || (inferred && whole > 1 && text[first] == '0')) {
      return -1;
    }
    if (array instanceof long[] longs) {
      longs[index] = negative ? -digits : digits;
      return decimals == 0 ? at : -1;
    }
    double value = (negative ? -1.0 : 1.0) * ((double) digits / POWERS[decimals]);
    if (array instanceof float[] floats) {
      floats[index] = (float) value;
      // A double halfway between two floats may have been rounded there, and would round twice.
      return (Double.doubleToRawLongBits(value) & 0x1fffffff) == 0x10000000 ? -1 : at;
    }
    if (array instanceof double[] doubles) {
      doubles[index] = value;
      return at;
    }
    return decimals == 0
            && array instanceof int[]
            && Numbers.store(array, index, negative ? -digits : digits)
        ? at
        : -1;
  }
}
