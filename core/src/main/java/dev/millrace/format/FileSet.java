package dev.millrace.format;

import dev.millrace.storage.DataFile;
import dev.millrace.storage.paths.PartitionFolders;
import dev.millrace.storage.paths.PathNames;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/// Files of one format, and the options for reading them.
///
/// @param paths the files, folders and globs as the user gave them
/// @param filter chooses among the files' rows
/// @param versions by its path, the version of each table or repository that the files are of
public record FileSet(
    Format format,
    List<String> paths,
    List<DataFile> files,
    ReadSettings settings,
    Filter filter,
    Map<String, String> versions) {
  /// Takes all the rows of files that have no versions.
  public FileSet(Format format, List<String> paths, List<DataFile> files, ReadSettings settings) {
    this(format, paths, files, settings, Filter.NONE, Map.of());
  }

  /// Returns these files with other options for reading them.
  public FileSet withSettings(ReadSettings others) {
    return new FileSet(format, paths, files, others, filter, versions);
  }

  /// Says what, beside the files, decides the rows. It is empty if nothing does. Checkpoints hold
  /// it.
  public String choice() {
    return (versions.isEmpty()
            ? ""
            : " at version " + String.join(", ", new TreeMap<>(versions).values()))
        + (filter.keepsAll() ? "" : " where " + filter);
  }

  public FileSet withFiles(List<DataFile> others) {
    return new FileSet(format, paths, others, settings, filter, versions);
  }

  public long bytes() {
    return files.stream().mapToLong(file -> file.stat().size()).sum();
  }

  /// Warns if `key=value` folders give no columns because they are inside the paths that were
  /// given. That happens when a shell expands a glob.
  public void warnOfLostPartitions() {
    String shared = files.stream().map(DataFile::path).reduce(PathNames::sharedFolder).orElse("");
    files.stream()
        .filter(file -> file.partitions().isEmpty() && files.size() > 1)
        .map(file -> PartitionFolders.in(file.path().substring(shared.length())).keySet())
        .filter(keys -> !keys.isEmpty())
        .findFirst()
        .ifPresent(keys ->
            System.getLogger("dev.millrace")
                .log(
                    System.Logger.Level.WARNING,
                    "the folders' values of "
                        + keys
                        + " are not read, since they are part of the paths that were given; to have them as columns, give "
                        + (shared.isEmpty() ? "." : shared)));
  }
}
