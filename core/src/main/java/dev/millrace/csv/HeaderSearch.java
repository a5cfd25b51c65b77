package dev.millrace.csv;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.stream.IntStream;

/// Finds the header below any title rows.
record HeaderSearch(DataFile file, Sample sample) {
  private static final int MOST_TITLE_ROWS = 30;
  private static final String FIX =
      "Say how many rows stand above the header (titleRows(...), or --title-rows)";

  static final String HEADER_ADVICE =
      "Say whether there is a header (header(...), or --header or --no-header)";

  static DataException failure(DataFile file, Sample.Line line, String problem) {
    return new DataException(problem, Origin.ofLine(file.path(), line.number()), "read CSV", null);
  }

  Sample.Line find() {
    List<Sample.Line> rows = sample.nonBlankRows();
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
      // A spreadsheet pads a title row with empty cells, whereas in a header from pandas only the
      // first name is empty.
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
            + FIX
            + ", or set the separator or the decimal mark"
            + (above.width() + 1 == header.width()
                ? ". If the first column holds row names, as from R, say so (rowNames(true), or --row-names)"
                : ""));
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
        file, rows.getFirst(), "the header is ambiguous: this row may be it, or a title. " + FIX);
  }

  private boolean followsBlank(Sample.Line row) {
    int at = sample.rows().indexOf(row);
    return at > 0 && sample.rows().get(at - 1).isBlank();
  }

  /// Returns whether a row holds no number, but stands above a column of numbers.
  static boolean namesNumbers(List<Sample.Line> rows, int index) {
    List<String> cells = rows.get(index).trimmed();
    return cells.stream().noneMatch(Numerals::isNumber)
        && Sample.numericColumns(cells.size(), rows.subList(index + 1, rows.size()))
            .anyMatch(c -> !Numerals.isMissing(cells.get(c), null));
  }

  static boolean isAllQuoted(Sample.Line row) {
    return row.typed().replaceAll("\"[^\"]*\"", "").matches("[\\s,;|]*");
  }

  /// Returns whether the first row names all the columns but the first, which holds R's row names.
  boolean hasRowNames() {
    List<Sample.Line> rows = sample.nonBlankRows();
    Sample.Line header = rows.getFirst();
    List<Sample.Line> data = rows.subList(1, rows.size());
    int width = header.width() + 1;
    boolean quoted = isAllQuoted(header);
    // In a comma-separated file, an extra cell in each row could also come from a decimal comma.
    boolean likely =
        quoted
            || (header.width() > 1
                && sample.separator() != ','
                && Sample.numericColumns(width, data).count() > 0);
    return likely
        && !data.isEmpty()
        && header.used() == header.width()
        && data.stream().allMatch(row -> row.width() == width)
        && data.stream().anyMatch(row -> row.used() == width)
        && (quoted
            ? header.width() > 1 || data.getFirst().typed().startsWith("\"")
            : header.trimmed().stream().noneMatch(Numerals::isNumber))
        && !namesNumbers(rows, 1)
        && data.stream().map(row -> row.trimmed().getFirst()).distinct().count() == data.size();
  }

  /// Fails if the first row of a table of words looks like data. It does if one of its cells is a
  /// common value of its column, or follows the same pattern as all the column's values.
  void failIfHeaderLooksLikeValues(Sample.Line header, List<Sample.Line> data) {
    List<String> names = header.trimmed();
    List<List<String>> rows =
        data.stream().map(Sample.Line::trimmed).filter(row -> !row.equals(names)).toList();
    if (Sample.numericColumns(names.size(), data)
        .anyMatch(c -> !Numerals.isMissing(names.get(c), null))) {
      return;
    }
    for (int c = 0; c < names.size(); c++) {
      String name = names.get(c);
      List<String> values = Sample.column(rows, c).filter(cell -> !cell.isEmpty()).toList();
      boolean common =
          values.contains(name)
              && (3 * values.stream().distinct().count() <= 2L * values.size()
                  || values.size() < 6);
      String spelling = spellingOf(name);
      boolean alike =
          !spelling.equals(name)
              && values.size() > 1
              && values.stream().allMatch(value -> spellingOf(value).equals(spelling));
      if (common || alike) {
        throw failure(
            file,
            header,
            "the header is ambiguous: '"
                + name
                + "' in this row looks like the values below it, so the row may be data. "
                + HEADER_ADVICE);
      }
    }
  }

  private static String spellingOf(String cell) {
    return cell.replaceAll("\\d+", "#");
  }

  /// Fails if every column of numbers has a number for its name, as in a file with no header.
  void failIfHeaderIsNumbers(Sample.Line header, List<Sample.Line> data) {
    List<String> cells = header.trimmed();
    List<String> names =
        Sample.numericColumns(cells.size(), data)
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
          "the header is ambiguous: this row holds numbers, so it may be data. " + HEADER_ADVICE);
    }
  }
}
