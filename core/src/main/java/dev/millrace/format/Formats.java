package dev.millrace.format;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.Storage;
import dev.millrace.storage.paths.ShardGap;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.columns.FolderTypes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.Stream;

/// The installed formats, and the way to open any data through them.
public final class Formats {
  private static final List<Format> ALL =
      ServiceLoader.load(Format.class, Format.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .sorted(Comparator.comparing(Format::name))
          .toList();

  private Formats() {}

  /// Returns the installed formats, sorted by name.
  public static List<Format> all() {
    return ALL;
  }

  /// Returns the format of that name, in any letter case.
  public static Optional<Format> named(String name) {
    return ALL.stream().filter(format -> format.name().equalsIgnoreCase(name)).findFirst();
  }

  /// Lists files, folders or globs, and leaves out notes such as a README, with a warning.
  public static FileSet list(Format format, List<DataFile> paths, ReadSettings settings) {
    var detection = new FormatDetection(ALL);
    if (paths.isEmpty()) {
      throw new IllegalArgumentException("there are no files to read");
    }
    return new FileSet(
        format,
        paths.stream().map(DataFile::path).toList(),
        paths.stream().flatMap(path -> detection.dataFiles(path.list(), format).stream()).toList(),
        settings);
  }

  /// Lists some of the files that paths stand for, and finds their format unless the settings name
  /// it.
  public static FileSet list(List<String> paths, ReadSettings settings, Selection selection) {
    if (paths.isEmpty() || paths.contains("")) {
      throw new UsageException("a path is empty");
    }
    var files = new LinkedHashSet<DataFile>();
    var chosenPaths = new ArrayList<String>();
    var versions = new HashMap<String, String>();
    Format format = null;
    for (String path : paths) {
      FileSet chosen = listAtVersion(path, settings, selection, versions);
      if (paths.size() > 1 && !chosen.versions().isEmpty()) {
        throw new DataException(
            "a table is read by itself; to read several, give each a weight",
            Origin.ofFile(path),
            null,
            null);
      }
      if (format != null && !chosen.format().equals(format) && chosen.bytes() > 0) {
        throw new DataException(
            "this is "
                + chosen.format().name()
                + ", but "
                + paths.getFirst()
                + " is "
                + format.name()
                + "; give one format at a time",
            Origin.ofFile(path),
            null,
            null);
      }
      format = format != null ? format : chosen.format();
      files.addAll(chosen.files());
      chosenPaths.addAll(chosen.paths());
    }
    return new FileSet(
        requireNonNull(format),
        List.copyOf(chosenPaths),
        inPassingFolders(List.copyOf(files), selection.filter(), paths),
        settings,
        selection.filter(),
        Map.copyOf(versions));
  }

  /// Lists one path, and notes its version in `versions`.
  private static FileSet listAtVersion(
      String given, ReadSettings settings, Selection selection, Map<String, String> versions) {
    String wanted = selection.versions().get(given);
    Optional<Storage.Revision> revision = DataFile.revisionOf(given, wanted);
    String path = revision.map(Storage.Revision::path).orElse(given);
    Selection inner =
        revision.isPresent() ? selection.with(selection.filter(), Map.of()) : selection;
    FileSet chosen =
        (settings.format() != null ? Stream.of(settings.format()) : ALL.stream())
            .flatMap(format -> format.list(path, settings, inner).stream())
            .findFirst()
            .orElseGet(() -> listFolder(path, settings, selection));
    String version = revision.map(Storage.Revision::id).orElse(chosen.versions().get(path));
    if (version != null) {
      versions.put(given, version);
    } else if (wanted != null) {
      throw new DataException(
          "this is "
              + chosen.format().name()
              + ", which has no versions, as a Delta Lake or Iceberg table has",
          Origin.ofFile(path),
          null,
          null);
    }
    return chosen;
  }

  private static FileSet listFolder(String path, ReadSettings settings, Selection selection) {
    var detection = new FormatDetection(ALL);
    List<DataFile> listed = DataFile.of(path).listDespiteGaps();
    Format found = settings.format() != null ? settings.format() : detection.detect(path, listed);
    var chosen = new FileSet(found, List.of(path), detection.dataFiles(listed, found), settings);
    chosen = selection.split() == null ? chosen : new PartChoice(selection.split()).of(chosen);
    if (!selection.despiteGaps()) {
      ShardGap.refuse(path, chosen.files().stream().map(DataFile::path).toList());
    }
    return chosen;
  }

  /// Leaves out the files whose `key=value` folders say that no row passes.
  private static List<DataFile> inPassingFolders(
      List<DataFile> files, Filter filter, List<String> paths) {
    if (filter.keepsAll()) {
      return files;
    }
    var keys = new Schema(FolderTypes.fields(files.stream().map(DataFile::partitions).toList()));
    // The files may have a column of that name, in a type of its own.
    Filter typed;
    try {
      typed = filter.on(keys);
    } catch (IllegalArgumentException _) {
      return files;
    }
    List<DataFile> kept =
        files.stream()
            .filter(file ->
                typed.judge(column ->
                    keys.find(column)
                        .map(key -> ValueRange.ofFolder(file, key))
                        .orElse(ValueRange.ANY))
                    != Filter.Verdict.NONE)
            .toList();
    if (kept.isEmpty()) {
      throw new DataException(
          "no row passes the filter " + filter,
          Origin.ofFile(String.join(", ", paths)),
          null,
          null);
    }
    return kept;
  }
}
