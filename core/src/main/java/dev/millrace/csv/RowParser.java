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
import org.jspecify.annotations.Nullable;

/// Parses CSV rows, straight into a batch's arrays where there is one.
final class RowParser implements RowStep<Binding.Line> {

  private final List<Options.Target> targets;
  private final Feature<?>[] keys;
  private final int[] sizes;
  private final boolean[] inferred;
  private final Options options;
  private final CellParser cellParser;

  /// Whether no text that the user has named as missing looks like a number, as `-999` does.
  private final boolean numbersArePresent;

  RowParser(List<Options.Target> targets, Options options) {
    this.targets = targets;
    this.keys = targets.stream().map(Options.Target::feature).toArray(Feature<?>[]::new);
    this.sizes = Arrays.stream(keys).mapToInt(key -> key.shape().size()).toArray();
    this.inferred = new boolean[keys.length];
    for (int t = 0; t < keys.length; t++) {
      inferred[t] = targets.get(t).inferred();
    }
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
              : ShortNumbers.store(
                  text, at, separator, binding.markBytes[c], columns.array(t), index, inferred[t]);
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
}
