package dev.millrace.csv;

import dev.millrace.bytes.Limit;
import dev.millrace.bytes.LineRecords;
import dev.millrace.bytes.Window;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// The first rows of a file, as one separator cuts them.
record Sample(byte separator, boolean spaced, List<Line> rows) {
  /// One row. Its cells are null if its quotes are wrong.
  @SuppressWarnings("ArrayRecordComponent") // Lines are told apart by their numbers.
  record Line(long number, byte[] text, @Nullable List<String> cells) {
    List<String> trimmed() {
      return cells == null ? List.of() : cells.stream().map(String::strip).toList();
    }

    /// Returns the number of cells, leaving out empty ones at the end.
    int used() {
      List<String> all = trimmed();
      int used = all.size();
      while (used > 0 && all.get(used - 1).isEmpty()) {
        used--;
      }
      return used;
    }

    int width() {
      return cells == null ? 0 : cells.size();
    }

    boolean isBlank() {
      return cells != null && cells.stream().allMatch(String::isBlank);
    }
  }

  static Sample of(byte[] text, byte separator, boolean spaced, int most) throws IOException {
    var rows = new ArrayList<Line>();
    var lines =
        new LineRecords<Line>(
            new Window(text), 1, separator, spaced, new Limit(text.length + 1, "")) {
          @Override
          protected void accept(byte[] row, long line, long offset, Sink<Line> sink) {
            rows.add(new Line(line, row, Cells.split(row, separator, spaced)));
          }
        };
    lines.drain(_ -> {}, () -> rows.size() >= most);
    return new Sample(separator, spaced, rows);
  }

  List<Line> filled() {
    return rows.stream().filter(row -> !row.isBlank()).toList();
  }

  /// Returns the commonest number of cells in a row; of two as common, the larger.
  int width() {
    Map<Integer, Long> counts =
        filled().stream().collect(Collectors.groupingBy(Line::width, Collectors.counting()));
    return counts.entrySet().stream()
        .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
        .map(Map.Entry::getKey)
        .orElse(0);
  }

  /// Returns how many rows this separator cuts into the same number of cells, more than one.
  long agreement() {
    int width = width();
    return width < 2 ? 0 : filled().stream().filter(row -> row.width() == width).count();
  }
}
