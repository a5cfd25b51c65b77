package dev.millrace.parquet.table;

import dev.millrace.error.DataException;
import dev.millrace.parquet.footer.Footer;
import dev.millrace.parquet.footer.Leaf;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Feature;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Some columns of some files, with the row groups that hold them.
///
/// @param names the column that each feature is read from
/// @param layout null if values stay as they are stored, for printing
record Projection(
    List<DataFile> files,
    Footers footers,
    List<Feature<?>> features,
    List<String> names,
    @Nullable CellLayout layout,
    List<Group> groups) {
  /// One row group. A file whose footer is damaged counts as one bad row.
  ///
  /// @param file the number of its file
  /// @param index its number in that file
  /// @param first the number of its first row among all the files
  /// @param firstInFile the same within its file
  /// @param rowBytes about how much a row of the wanted columns takes
  record Group(
      int file,
      int index,
      long first,
      long firstInFile,
      long rows,
      long rowBytes,
      @Nullable DataException failure) {
    long end() {
      return first + rows;
    }

    /// Returns how many of its rows take about `bytes`.
    long rowsIn(long bytes) {
      return Math.max(1, bytes / rowBytes);
    }
  }

  static Projection of(
      List<DataFile> files,
      Footers footers,
      TableSchema schema,
      List<Feature<?>> features,
      boolean exact) {
    List<String> names = features.stream().map(schema::resolve).toList();
    var groups = new Groups(names);
    footers.forEach(files, (_, footer) -> groups.add(footer), (_, failure) -> groups.add(failure));
    return new Projection(
        files,
        footers,
        features,
        names,
        exact ? null : new CellLayout(features),
        List.copyOf(groups.all));
  }

  private static final class Groups {
    final List<Group> all = new ArrayList<>();
    private final List<String> names;
    private int file;
    private long rows;

    Groups(List<String> names) {
      this.names = names;
    }

    void add(Footer footer) {
      int[] leaves =
          names.stream()
              .map(footer.schema().leaves()::get)
              .filter(Objects::nonNull)
              .mapToInt(Leaf::index)
              .toArray();
      long start = rows;
      int index = 0;
      for (Footer.Group group : footer.groups()) {
        long bytes =
            Arrays.stream(leaves).mapToLong(leaf -> group.chunks().get(leaf).decodedBytes()).sum();
        all.add(
            new Group(
                file,
                index++,
                rows,
                rows - start,
                group.rows(),
                bytes / group.rows() + 4L * names.size(),
                null));
        rows += group.rows();
      }
      file++;
    }

    void add(DataException failure) {
      all.add(new Group(file++, 0, rows++, 0, 1, 1, failure));
    }
  }

  boolean exact() {
    return layout == null;
  }

  long rows() {
    return groups.isEmpty() ? 0 : groups.getLast().end();
  }

  /// Returns the number of the group that holds `row`.
  int groupOf(long row) {
    int found =
        Collections.binarySearch(
            groups, new Group(0, 0, row, 0, 0, 1, null), Comparator.comparingLong(Group::first));
    return found >= 0 ? found : -found - 2;
  }
}
