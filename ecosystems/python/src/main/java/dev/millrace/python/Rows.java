package dev.millrace.python;

import dev.millrace.tensor.CodedColumn;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnView;
import dev.millrace.tensor.JoinedColumn;
import dev.millrace.tensor.PaddedColumn;
import java.util.ArrayList;
import java.util.List;

/// Some rows of a [Column], a [CodedColumn] or a [PaddedColumn], which follow each other.
record Rows(ColumnView column, int from, int count) {
  /// Returns the runs that a column consists of.
  static List<Rows> in(ColumnView view) {
    if (!(view instanceof JoinedColumn joined)) {
      return List.of(of(view, 0, view.length()));
    }
    var runs = new ArrayList<Rows>(joined.runs().size());
    for (JoinedColumn.Run run : joined.runs()) {
      runs.add(of(run.batch().view(joined.index()), run.from(), run.count()));
    }
    return runs;
  }

  private static Rows of(ColumnView view, int from, int count) {
    return new Rows(
        view instanceof CodedColumn || view instanceof PaddedColumn ? view : view.plain(),
        from,
        count);
  }

  /// Returns the columns that hold the values: its own, or its dictionaries.
  List<Column> holders() {
    return column instanceof CodedColumn coded ? coded.dictionaries() : List.of(column.plain());
  }
}
