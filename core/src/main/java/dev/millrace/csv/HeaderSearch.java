package dev.millrace.csv;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.stream.IntStream;

/// Finds the header below any title rows.
record HeaderSearch(DataFile file, Sample sample) {
  private static final int MOST_TITLE_ROWS = 30;
  private static final String CURE =
      "Say how many rows stand above the header (titleRows(...), or --title-rows)";

  static DataException failure(DataFile file, Sample.Line line, String problem) {
    return new DataException(problem, Origin.ofLine(file.path(), line.number()), "read CSV", null);
  }

  Sample.Line find() {
    List<Sample.Line> rows = sample.filled();
    int width = sample.width();
    int used =
        rows.stream()
            .filter(row -> row.width() == width)
            .mapToInt(Sample.Line::used)
            .max()
            .orElse(0);
    if (used < 2) {
      return singleColumn(rows);
    }
    for (int i = 0; i < Math.min(rows.size(), MOST_TITLE_ROWS); i++) {
      Sample.Line row = rows.get(i);
      boolean fits =
          row.width() == width || (row.used() == used && row.used() < Math.max(width, row.width()));
      long named = row.trimmed().stream().filter(cell -> !cell.isEmpty()).count();
      // A spreadsheet pads its title with separators. pandas leaves only the first name empty.
      boolean padded = row.used() < used && (row.used() == 1 || 2 * named <= used);
      if (fits && !padded && !isNote(rows, i)) {
        return i == 0 ? row : belowTitle(rows, i);
      }
    }
    return rows.getFirst();
  }

  /// Returns whether a row near the top is as wide as the table only by chance, as `Exported,today`
  /// may be: an empty row follows it, and then a row that is plainly a header.
  private boolean isNote(List<Sample.Line> rows, int from) {
    for (int i = from + 1; i < Math.min(rows.size() - 1, from + 6); i++) {
      if (followsBlank(rows.get(i))
          && !followsBlank(rows.get(i + 1))
          && namesNumbers(rows, i)
          && rows.get(i).used() >= rows.get(from).used()) {
        return true;
      }
    }
    return false;
  }

  private Sample.Line belowTitle(List<Sample.Line> rows, int index) {
    Sample.Line header = rows.get(index);
    Sample.Line above = rows.get(index - 1);
    boolean plainTitle =
        above.used() == 1
            && ((above.width() == header.width() && header.width() > 2)
                || followsBlank(header)
                || above.trimmed().getFirst().matches("#.*|.* .* .*"));
    if (namesNumbers(rows, index)
        || (plainTitle && header.trimmed().stream().noneMatch(Numerals::isNumber))) {
      return header;
    }
    if (rows.size() - index <= 2 && index == 1 && above.width() != header.width()) {
      return above; // Too few rows to outvote the first. The reader reports those that differ.
    }
    throw failure(
        file,
        above,
        "the header is ambiguous: this row has "
            + above.used()
            + " name(s), and the rows below it have "
            + header.used()
            + " values. "
            + CURE
            + ", or set the separator or the decimal mark");
  }

  private Sample.Line singleColumn(List<Sample.Line> rows) {
    if (rows.size() < 3
        || !followsBlank(rows.get(1))
        || followsBlank(rows.get(2))
        || Numerals.isNumber(String.join("", rows.get(1).trimmed()))) {
      return rows.getFirst();
    }
    if (namesNumbers(rows, 1)) {
      return rows.get(1);
    }
    throw failure(
        file, rows.getFirst(), "the header is ambiguous: this row may be it, or a title. " + CURE);
  }

  private boolean followsBlank(Sample.Line row) {
    int at = sample.rows().indexOf(row);
    return at > 0 && sample.rows().get(at - 1).isBlank();
  }

  /// Returns whether a row holds no number, but stands above a column of numbers.
  private static boolean namesNumbers(List<Sample.Line> rows, int index) {
    List<String> cells = rows.get(index).trimmed();
    return cells.stream().noneMatch(Numerals::isNumber)
        && numericColumns(cells.size(), rows.subList(index + 1, rows.size()))
            .anyMatch(c -> !Numerals.isMissing(cells.get(c), null));
  }

  private static IntStream numericColumns(int width, List<Sample.Line> rows) {
    List<List<String>> data = rows.stream().limit(50).map(Sample.Line::trimmed).toList();
    return IntStream.range(0, width)
        .filter(c -> {
          List<String> column =
              data.stream()
                  .filter(row -> c < row.size())
                  .map(row -> row.get(c))
                  .filter(cell -> !Numerals.isMissing(cell, null))
                  .toList();
          return !column.isEmpty() && column.stream().allMatch(Numerals::isNumber);
        });
  }

  /// Fails if every column of numbers has a number for its name, as in a file with no header.
  void refuseData(Sample.Line header, List<Sample.Line> data) {
    List<String> cells = header.trimmed();
    List<String> names =
        numericColumns(cells.size(), data)
            .mapToObj(cells::get)
            .filter(name -> !name.isEmpty())
            .toList();
    // pandas numbers unnamed columns.
    boolean counted =
        names.size() > 2
            && IntStream.range(0, names.size())
                .allMatch(c -> names.get(c).equals(String.valueOf(c)));
    if (!counted
        && names.stream().anyMatch(Numerals::isNumber)
        && names.stream()
            .allMatch(name -> Numerals.isNumber(name) || Numerals.isMissing(name, null))) {
      throw failure(
          file,
          header,
          "the header is ambiguous: this row holds numbers, so it may be data. Say whether there is a header (header(...), or --header or --no-header)");
    }
  }
}
