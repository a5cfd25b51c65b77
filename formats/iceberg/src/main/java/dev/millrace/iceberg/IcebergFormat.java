package dev.millrace.iceberg;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.Selection;
import dev.millrace.format.Table;
import dev.millrace.parquet.Snapshot;
import dev.millrace.storage.DataFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// Reads an Iceberg table, by its folder, by its metadata file, or from a REST catalog as
/// `iceberg+https://HOST/NAMESPACE.TABLE`. With this module present, a `Loader` and every command
/// do so unasked.
public final class IcebergFormat implements Format {
  static final String CATALOG = "iceberg+";

  private static final Pattern METADATA =
      Pattern.compile("(?:v|)(\\d{1,9})(?:-[^/]*?)?(?:\\.gz)?\\.metadata\\.json(?:\\.gz)?");

  /// Called by the service loader.
  public IcebergFormat() {}

  @Override
  public String name() {
    return "iceberg";
  }

  @Override
  public Match match(DataFile file, byte[] head) {
    return Match.NONE;
  }

  @Override
  public Optional<FileSet> list(String path, ReadSettings settings, Selection selection) {
    if (path.startsWith(CATALOG)) {
      return Optional.of(
          new IcebergScan(path, () -> RestCatalog.load(path), selection).files(this, settings));
    }
    return Optional.of(path)
        .filter(Snapshot::mayBeFolder)
        .map(DataFile::of)
        .flatMap(given ->
            METADATA.matcher(given.name()).matches() ? Optional.of(given) : newestIn(given))
        .map(metadata ->
            new IcebergScan(path, () -> TableFiles.load(metadata), selection)
                .files(this, settings));
  }

  /// Only a catalog knows which of two files with one number was committed.
  private static Optional<DataFile> newestIn(DataFile folder) {
    var byNumber = new TreeMap<Integer, List<DataFile>>();
    try {
      for (DataFile file : folder.resolve("metadata").walk()) {
        Matcher name = METADATA.matcher(file.name());
        if (name.matches()) {
          byNumber
              .computeIfAbsent(Integer.valueOf(name.group(1)), _ -> new ArrayList<>())
              .add(file);
        }
      }
    } catch (StorageException _) {
      return Optional.empty(); // Listing the folder itself says what is wrong.
    }
    if (!byNumber.isEmpty()
        && (byNumber.lastEntry().getValue().size() > 1
            || byNumber.getOrDefault(0, List.of()).size() > 1)) {
      throw new DataException(
          "a commit has failed here, or a table was dropped and made again, so the folder does not show which metadata file is current. Name that file, or the catalog",
          Origin.ofFile(folder.path()),
          null,
          null);
    }
    return Optional.ofNullable(byNumber.lastEntry()).map(newest -> newest.getValue().getFirst());
  }

  @Override
  public Table open(FileSet files) {
    throw new DataException(
        "this is no Iceberg table, since it has no metadata file",
        Origin.ofFile(files.paths().getFirst()),
        null,
        null);
  }
}
