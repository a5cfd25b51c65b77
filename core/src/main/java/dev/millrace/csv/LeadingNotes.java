package dev.millrace.csv;

import java.util.List;
import java.util.function.Predicate;

/// The rows above a table with no header that have another number of cells than the table.
///
/// @param count how many there are
/// @param clearlyNotes whether they are clearly notes. Otherwise they may be damaged rows, and each
///   is an error.
record LeadingNotes(int count, boolean clearlyNotes) {
  static final LeadingNotes NONE = new LeadingNotes(0, true);
  private static final int MOST = 30;

  static LeadingNotes of(List<Sample.Line> rows, int width) {
    List<Sample.Line> table =
        rows.stream().filter(row -> row.fits(width) && row.used() > 1).toList();
    boolean startsWithNumber = Sample.numericColumns(1, table).count() > 0;
    boolean startsWithWord =
        table.stream().noneMatch(row -> row.trimmed().getFirst().contains(" "));
    Predicate<Sample.Line> note =
        row ->
            row.used() == 1
                && !Numerals.isNumber(row.trimmed().getFirst())
                && !Numerals.isMissing(row.trimmed().getFirst(), null)
                && (startsWithNumber
                    || (startsWithWord
                        && !row.fits(width)
                        && row.trimmed().getFirst().contains(" ")));
    List<Sample.Line> above =
        rows.stream().takeWhile(row -> !row.fits(width) || note.test(row)).toList();
    return width < 2 || table.size() < 2 || above.size() > MOST || above.size() == rows.size()
        ? NONE
        : new LeadingNotes(above.size(), above.stream().allMatch(note));
  }
}
