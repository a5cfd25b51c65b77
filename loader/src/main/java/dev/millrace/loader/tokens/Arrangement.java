package dev.millrace.loader.tokens;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.IntStream;

/// Arranges a window's documents into rows, by their sizes alone. The number of rows does not
/// depend on their order. It is part of the stored format.
final class Arrangement {
  private Arrangement() {}

  /// Returns the numbers of each row's documents, in rising order. The rows are in the order of
  /// their first documents.
  static List<int[]> of(RowForm form, int[] sizes) {
    IntStream placed =
        IntStream.range(0, sizes.length).filter(document -> sizes[document] != RowForm.NO_PLACE);
    if (form.mode() != RowForm.Mode.WHOLE && form.mode() != RowForm.Mode.BUDGET) {
      return placed.mapToObj(document -> new int[] {document}).toList();
    }
    int[] longestFirst =
        placed
            .mapToLong(document -> (long) -sizes[document] << Integer.SIZE | document)
            .sorted()
            .mapToInt(key -> (int) key)
            .toArray();
    List<int[]> rows =
        form.mode() == RowForm.Mode.WHOLE
            ? bestFit(longestFirst, sizes, form.limit())
            : ofLikeLength(longestFirst, sizes, form.limit());
    rows.forEach(Arrays::sort);
    return rows.stream().sorted(Comparator.comparingInt(row -> row[0])).toList();
  }

  /// Puts each document into the fullest row that has room for it.
  private static List<int[]> bestFit(int[] longestFirst, int[] sizes, int limit) {
    var rows = new ArrayList<IntStream.Builder>();
    // The room in a row is in the high half, and its number in the low half.
    var open = new TreeSet<Long>();
    for (int document : longestFirst) {
      Long found = open.ceiling((long) sizes[document] << Integer.SIZE);
      if (found == null) {
        found = (long) limit << Integer.SIZE | rows.size();
        rows.add(IntStream.builder());
      }
      open.remove(found);
      open.add(found - ((long) sizes[document] << Integer.SIZE));
      rows.get(found.intValue()).add(document);
    }
    return rows.stream().map(row -> row.build().toArray()).toList();
  }

  private static List<int[]> ofLikeLength(int[] longestFirst, int[] sizes, int limit) {
    var batches = new ArrayList<int[]>();
    for (int from = 0; from < longestFirst.length; from += batches.getLast().length) {
      long fitting = limit / Math.max(1, sizes[longestFirst[from]]);
      batches.add(
          Arrays.copyOfRange(
              longestFirst, from, (int) Math.min(longestFirst.length, from + fitting)));
    }
    return batches;
  }
}
