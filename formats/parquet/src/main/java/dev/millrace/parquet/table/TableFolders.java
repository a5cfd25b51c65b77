package dev.millrace.parquet.table;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.FileSet;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.paths.PathNames;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Refuses to read the folders of Delta Lake, Iceberg and Hudi as plain files. They also hold files
/// that were deleted from the table, and only the table's log says which.
final class TableFolders {
  private static final Pattern INNER_FOLDERS = Pattern.compile("(?<=^|/)([^/]*=[^/]*/)+$");

  private TableFolders() {}

  /// Checks the folders of the files that were found by listing. Whoever names a file by itself has
  /// chosen it.
  static void refuse(FileSet files) {
    Set<String> named = Set.copyOf(files.paths());
    var checked = new HashSet<String>();
    for (DataFile file : files.files()) {
      if (!named.contains(file.path())) {
        String folder = PathNames.folderOf(file.path());
        String table = INNER_FOLDERS.matcher(folder).replaceFirst("");
        if (checked.add(table)) {
          check(file, table);
          // Iceberg keeps its files in `data`, and Delta Lake may keep them in folders of two
          // random characters.
          Matcher inner = Pattern.compile("(?<=^|/)(data|\\w\\w)/$").matcher(table);
          if (inner.find() && checked.add(table.substring(0, inner.start()))) {
            check(file, table.substring(0, inner.start()));
          }
        }
      }
    }
  }

  private static void check(DataFile file, String folder) {
    refuse(file, folder, "_delta_log", "", "a Delta Lake");
    refuse(file, folder, "metadata", "metadata.json", "an Iceberg");
    refuse(file, folder, ".hoodie", "", "a Hudi");
  }

  private static void refuse(DataFile file, String folder, String log, String inName, String kind) {
    List<DataFile> entries;
    try {
      entries = file.withPath(folder + log).walk();
    } catch (StorageException _) {
      return; // A user may be allowed to list nothing but the data.
    }
    if (entries.stream().anyMatch(entry -> entry.name().contains(inName))) {
      throw new DataException(
          "this is "
              + kind
              + " table, since it has the folder "
              + log
              + ". It may hold files that were deleted from the table. "
              + (log.equals(".hoodie")
                  ? "Millrace does not read its log; export it as plain Parquet"
                  : "Give this folder, with no glob and no format but the table's, and have dev.millrace:millrace-"
                      + (inName.isEmpty() ? "delta" : "iceberg")
                      + " on the class path; filters choose among its rows"),
          Origin.ofFile(folder.isEmpty() ? "." : folder),
          null,
          null);
    }
  }
}
