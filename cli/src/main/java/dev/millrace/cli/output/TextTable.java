package dev.millrace.cli.output;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/// Lines up cells in columns.
public final class TextTable {
  private static final int WIDEST_CELL = 40;

  private final List<List<String>> rows = new ArrayList<>();

  public TextTable(String... header) {
    add(header);
  }

  public void add(String... cells) {
    rows.add(Arrays.stream(cells).map(Terminal::printable).toList());
  }

  public List<String> lines() {
    int[] widths =
        IntStream.range(0, rows.getFirst().size())
            .map(c ->
                rows.stream()
                    .mapToInt(row -> Math.min(WIDEST_CELL, row.get(c).length()))
                    .max()
                    .orElse(0))
            .toArray();
    return rows.stream()
        .map(row ->
            IntStream.range(0, widths.length)
                .mapToObj(
                    c -> row.get(c) + " ".repeat(Math.max(0, widths[c] - row.get(c).length())))
                .collect(joining("  "))
                .stripTrailing())
        .toList();
  }

  /// Returns a number in at most six digits, or in full if it is whole.
  public static String number(double value) {
    if (value == Math.rint(value) && Math.abs(value) < 1e15) {
      return String.valueOf((long) value);
    }
    return Double.isFinite(value)
        ? BigDecimal.valueOf(value).round(new MathContext(6)).stripTrailingZeros().toString()
        : String.valueOf(value);
  }
}
