package dev.millrace.csv;

import dev.millrace.storage.DataFile;
import dev.millrace.tensor.DType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Finds each column's decimal mark. The column's own cells decide. If they fit both marks, the
/// other columns decide.
final class DecimalMarks {
  /// For one numeric column: the first cell that is a number only with a decimal point, the first
  /// that is one only with a decimal comma, and the first that is ambiguous.
  private static final class Evidence {
    Sample.@Nullable Line point;
    Sample.@Nullable Line comma;
    Sample.@Nullable Line ambiguous;
  }

  private DecimalMarks() {}

  static List<Numerals.Mark> of(
      Options options, DataFile file, byte separator, List<String> names, List<Sample.Line> data) {
    if (options.decimalMark != null) {
      return Collections.nCopies(
          names.size(), options.decimalMark == '.' ? Numerals.Mark.POINT : Numerals.Mark.COMMA);
    }
    List<List<String>> rows = data.stream().map(Sample.Line::trimmed).toList();
    List<Evidence> columns =
        IntStream.range(0, names.size()).mapToObj(c -> evidence(options, c, rows, data)).toList();
    boolean anyPoint = columns.stream().anyMatch(column -> column.point != null);
    boolean anyComma =
        columns.stream().anyMatch(column -> column.comma != null && column.point == null);
    var marks = new ArrayList<Numerals.Mark>();
    for (Evidence column : columns) {
      int c = marks.size();
      if (column.point != null
          && column.comma != null
          && separator != ','
          && isRead(options, names.get(c))) {
        throw HeaderSearch.failure(
            file,
            column.comma,
            "the column '"
                + names.get(c)
                + "' has a decimal comma here, and a decimal point in line "
                + column.point.number()
                + ". Set the decimal mark (decimalMark(...), or --decimal), or state that the column is text");
      }
      // In a comma-separated file whose other numbers have points, "1,2" is a list and not a
      // number.
      if (column.point != null
          || (anyPoint && (separator == ',' || (column.comma == null && !anyComma)))) {
        marks.add(Numerals.Mark.POINT);
      } else if (column.comma != null || (anyComma && !anyPoint)) {
        marks.add(Numerals.Mark.COMMA);
        if (separator == ',' && column.comma != null && isRead(options, names.get(c))) {
          System.getLogger("dev.millrace")
              .log(
                  System.Logger.Level.WARNING,
                  file
                      + ": the commas in the column '"
                      + names.get(c)
                      + "' are read as decimal marks; if they make lists, state that it is text");
        }
      } else {
        // Files with semicolons usually have decimal commas. Only in those is "1.234" likely to
        // mean 1234.
        boolean commaSeen =
            column.ambiguous != null && column.ambiguous.trimmed().get(c).contains(",");
        marks.add(separator == ';' || commaSeen ? Numerals.Mark.EITHER : Numerals.Mark.POINT);
      }
    }
    return marks;
  }

  private static boolean isRead(Options options, String name) {
    return options.typed.stream()
        .filter(target -> target.columns().contains(name))
        .findFirst()
        .map(target -> target.feature().dtype() != DType.BYTES)
        .orElse(
            !options.onlyTyped
                && !options.allText
                && !options.excluded.contains(name)
                && (options.selected == null || options.selected.contains(name)));
  }

  private static Evidence evidence(
      Options options, int c, List<List<String>> rows, List<Sample.Line> lines) {
    var found = new Evidence();
    int others = 0;
    for (int r = rows.size() - 1; r >= 0; r--) {
      String cell = c < rows.get(r).size() ? rows.get(r).get(c) : "";
      if (Numerals.isMissing(cell, options.missing)) {
        continue;
      }
      boolean point = Numerals.plain(cell, Numerals.Mark.POINT) != null;
      if (point
          && cell.indexOf(',') < 0
          && (cell.indexOf('.') < 0 || cell.indexOf('.') != cell.length() - 4)) {
        found.point = cell.indexOf('.') < 0 ? found.point : lines.get(r);
        continue;
      }
      boolean comma = Numerals.plain(cell, Numerals.Mark.COMMA) != null;
      if (point && comma) {
        found.ambiguous = lines.get(r);
      } else if (point) {
        found.point = lines.get(r);
      } else if (comma) {
        found.comma = lines.get(r);
      } else {
        others++;
      }
    }
    // A column of text is no evidence. A numeric column still counts if up to a tenth of its cells
    // are bad.
    return others * 10 > rows.size() ? new Evidence() : found;
  }
}
