package dev.millrace.csv;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// Recognises columns that are lined up with spaces. A single column of text has spaces too, so it
/// takes clear evidence, such as numbers or wide gaps.
///
/// @param bySpace the first rows, cut at every space
/// @param byWideGap the same rows, cut only at a tab or at two spaces, so that `New York` stays one
///   cell
record AlignedColumns(Options options, Sample bySpace, Sample byWideGap) {
  private static final Pattern QUOTED = Pattern.compile("\"[^\"]*\"");
  private static final Pattern WIDE_GAP = Pattern.compile("\\S {2,}+\\S");
  private static final Pattern GAP_BETWEEN_NUMBERS = Pattern.compile("\\d\\.? {2,}+[-.\\d]");

  /// How many rows may differ from the rest, since a title and a header can have another width.
  private static final int ODD_ROWS = 3;

  /// Returns the dialect whose gap gives more rows the same number of cells. On a tie, it is the
  /// one that fits the names that the user gave.
  Dialect likeliest() {
    return candidates().getFirst().dialect();
  }

  private List<Sample> candidates() {
    return Stream.of(bySpace, byWideGap)
        .sorted(
            Comparator.comparing(this::fitsNames).thenComparingLong(Sample::agreement).reversed())
        .toList();
  }

  private boolean fitsNames(Sample sample) {
    return options.names == null || options.names.size() == sample.width();
  }

  /// Returns the lined-up dialect if it fits better than `separated`, which is the best dialect
  /// that has a separator.
  Optional<Dialect> inPlaceOf(Sample separated) {
    List<Sample.Line> rows = separated.nonBlankRows();
    if (rows.isEmpty()
        || options
            .namedColumns()
            .anyMatch(name -> rows.getFirst().trimmed().contains(name) && name.contains(" "))) {
      return Optional.empty();
    }
    boolean single = separated.agreement() == 0;
    return candidates().stream()
        .filter(sample -> sample.width() > 1 && fitsNames(sample))
        .filter(sample -> single ? beatsOneColumn(sample) : beats(sample, separated))
        .map(Sample::dialect)
        .findFirst();
  }

  private static boolean beatsOneColumn(Sample sample) {
    List<Sample.Line> rows = sample.nonBlankRows();
    int width = sample.width();
    long numeric = numericColumns(sample);
    boolean headed = rows.getFirst().width() == width;
    // Blank cells give the rows different widths. The file still has several columns, and the
    // reader will report the first short row.
    if (2 * count(rows, GAP_BETWEEN_NUMBERS) > rows.size()) {
      return true;
    }
    if (count(rows, WIDE_GAP) > 0
        && 10 * (sample.agreement() + ODD_ROWS) >= 9L * rows.size()
        && 2 * sample.agreement() > rows.size()) {
      if (headed ? numeric > 0 || 2 * count(rows, WIDE_GAP) > rows.size() : numeric > 1) {
        return true;
      }
    }
    boolean alike = rows.size() > 1 && rows.stream().skip(1).allMatch(row -> row.width() == width);
    if (!alike
        || rows.stream()
            .skip(1)
            .allMatch(row ->
                Numerals.isNumber(row.typed().strip())
                    && row.trimmed().get(1).matches("\\d{3}([.,]\\d*)?"))) {
      return false; // `1 234` is one number.
    }
    // R quotes the column names, and writes no name for its column of row names.
    if (HeaderSearch.isAllQuoted(rows.getFirst()) && rows.getFirst().width() > 1) {
      return headed || rows.getFirst().width() == width - 1;
    }
    List<List<String>> data = rows.stream().skip(1).map(Sample.Line::trimmed).toList();
    // `5 EUR` and `Item 7` are one value each.
    boolean constantWord =
        IntStream.range(0, width)
            .anyMatch(c ->
                !Numerals.isNumber(data.getFirst().get(c))
                    && Sample.column(data, c).distinct().count() == 1);
    return headed
        ? numeric > 1 || (numeric == 1 && !constantWord)
        : numeric > 1 && width > 2 && rows.getFirst().width() == width - 1;
  }

  private static boolean beats(Sample sample, Sample separated) {
    long numeric = numericColumns(sample);
    long more = sample.agreement() - separated.agreement();
    boolean finer =
        sample.width() > separated.width() && count(sample.nonBlankRows(), WIDE_GAP) > 0;
    if (separated.separator() == '\t') {
      // Some files line their numbers up with one tab or two.
      return (finer && more >= 0 && numeric > 0)
          || (more > 0
              && sample.agreement() == sample.nonBlankRows().size()
              && numeric == sample.width()
              && sample.width() == separated.width());
    }
    // If the rows have wide gaps, their commas are decimal marks or part of a text.
    return count(sample.nonBlankRows(), WIDE_GAP) > 0
        && sample.agreement() == sample.nonBlankRows().size()
        && (more > 0
            ? numeric > 0
                && sample.nonBlankRows().getFirst().typed().indexOf(separated.separator()) < 0
            : more == 0 && numeric == sample.width());
  }

  private static long numericColumns(Sample sample) {
    int width = sample.width();
    return Sample.numericColumns(
            width,
            sample.nonBlankRows().stream().filter(row -> row.width() == width).skip(1).toList())
        .count();
  }

  private static long count(List<Sample.Line> rows, Pattern outsideQuotes) {
    return rows.stream()
        .filter(row -> outsideQuotes.matcher(QUOTED.matcher(row.typed()).replaceAll("q")).find())
        .count();
  }
}
