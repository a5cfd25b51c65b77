package dev.millrace.loader.tokens;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/// Which of a slab's labels count, with those of all its documents end to end.
final class LabelRuns {
  /// Where each document's labels start, and then where the last ones end.
  final int[] starts;

  /// Where the runs that count begin and end, in turn.
  final int[] borders;

  private final int[] countedBefore;

  LabelRuns(int[] starts, int[] borders) {
    this.starts = starts;
    this.borders = borders;
    this.countedBefore = new int[borders.length];
    for (int i = 1; i < borders.length; i++) {
      countedBefore[i] = countedBefore[i - 1] + (i % 2 == 1 ? borders[i] - borders[i - 1] : 0);
    }
  }

  /// Takes each document's labels, and the label that is ignored beside -100.
  static LabelRuns of(List<Span> documents, long ignored) {
    var starts = new int[documents.size() + 1];
    IntStream.Builder borders = IntStream.builder();
    boolean counts = false;
    for (int document = 0; document < documents.size(); document++) {
      Span labels = documents.get(document);
      for (int i = 0; i < labels.length(); i++) {
        long label = labels.integer(i);
        if (counts == (label == ignored || label == RowForm.IGNORED_LABEL)) {
          counts = !counts;
          borders.add(starts[document] + i);
        }
      }
      starts[document + 1] = Math.addExact(starts[document], labels.length());
    }
    return new LabelRuns(starts, borders.build().toArray());
  }

  /// Returns how many labels count before a place.
  int before(int place) {
    int found = Arrays.binarySearch(borders, place);
    int last = found >= 0 ? found : -found - 2;
    return last < 0 ? 0 : countedBefore[last] + (last % 2 == 0 ? place - borders[last] : 0);
  }
}
