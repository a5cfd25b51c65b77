package dev.millrace.delta;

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
import java.util.List;
import java.util.Optional;

/// Reads a folder that has a `_delta_log`, through Delta Kernel. With this module present, a
/// `Loader` and every command do so unasked.
public final class DeltaFormat implements Format {
  /// Called by the service loader.
  public DeltaFormat() {}

  @Override
  public String name() {
    return "delta";
  }

  @Override
  public Match match(DataFile file, byte[] head) {
    return Match.NONE;
  }

  @Override
  public Optional<FileSet> list(String path, ReadSettings settings, Selection selection) {
    List<DataFile> log;
    try {
      log = Snapshot.mayBeFolder(path) ? DataFile.of(path).resolve("_delta_log").walk() : List.of();
    } catch (StorageException _) {
      return Optional.empty(); // Listing the folder itself says what is wrong.
    }
    return log.stream().anyMatch(file -> file.name().matches("\\d{20}\\..*"))
        ? Optional.of(new DeltaLog(path, log, selection).files(this, settings))
        : Optional.empty();
  }

  @Override
  public Table open(FileSet files) {
    throw new DataException(
        "this is no Delta Lake table, since it has no _delta_log",
        Origin.ofFile(files.paths().getFirst()),
        null,
        null);
  }
}
