package dev.millrace.iceberg;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.Selection;
import dev.millrace.parquet.Snapshot;
import dev.millrace.parquet.snapshot.TableFile;
import java.math.BigInteger;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/// Resolves one snapshot of a table to its files and their deletes.
///
/// A version is a snapshot's id, a tag or a branch. The schema can change without a snapshot, so
/// the version that is pinned is `SNAPSHOT/SCHEMA`.
final class IcebergScan {
  private final String path;
  private final Selection selection;
  private final TableMetadata metadata;
  private final TableFiles files;

  IcebergScan(String path, Callable<TableFiles.Opened> opening, Selection selection) {
    this.path = path;
    this.selection = selection;
    TableFiles.Opened opened = inLibrary("the table's metadata cannot be read: ", opening);
    this.metadata = opened.metadata();
    this.files = opened.files();
  }

  private <T> T inLibrary(String problem, Callable<T> work) {
    try {
      return work.call();
    } catch (Exception e) {
      throw Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
          .limit(16)
          .filter(DataException.class::isInstance)
          .map(DataException.class::cast)
          .findFirst()
          .orElseGet(() -> failure(problem + e.getMessage(), e));
    }
  }

  private DataException failure(String problem, @Nullable Throwable cause) {
    return new DataException(problem, Origin.ofFile(path), null, cause);
  }

  FileSet files(Format format, ReadSettings settings) {
    String wanted = selection.versions().get(path);
    Matcher ids = Pattern.compile("(-?\\d{1,19})(?:/(\\d{1,9}))?").matcher(String.valueOf(wanted));
    SnapshotRef named = wanted == null ? null : metadata.ref(wanted);
    org.apache.iceberg.Snapshot found =
        wanted == null
            ? metadata.currentSnapshot()
            : named != null
                ? metadata.snapshot(named.snapshotId())
                : ids.matches()
                    ? metadata.snapshot(new BigInteger(ids.group(1)).longValue())
                    : null;
    if (found == null) {
      throw failure(
          wanted == null
              ? "the table has no rows"
              : "the table has no snapshot "
                  + wanted
                  + ". If it had, that has expired, and cannot be read or resumed",
          null);
    }
    int schemaId =
        ids.matches() && ids.group(2) != null
            ? Integer.parseInt(ids.group(2))
            : wanted == null || (named != null && named.isBranch())
                ? metadata.currentSchemaId()
                : requireNonNullElse(found.schemaId(), metadata.currentSchemaId());
    if (!metadata.schemasById().containsKey(schemaId)) {
      throw failure("the table no longer has the schema " + schemaId, null);
    }
    String problem = "snapshot " + found.snapshotId() + " of the table cannot be read: ";
    IcebergSchema schema = inLibrary(problem, () -> new IcebergSchema(metadata, schemaId));
    var snapshot =
        new Snapshot(path, found.snapshotId() + "/" + schemaId, schema.columns(), selection);
    var deletes = new DeleteFiles(files, schema);
    return inLibrary(
        problem,
        () -> {
          var table =
              new BaseTable(new StaticTableOperations(metadata, files, null), "table", _ -> {});
          try (CloseableIterable<FileScanTask> tasks =
              table.newScan().useSnapshot(found.snapshotId()).includeColumnStats().planFiles()) {
            for (FileScanTask task : tasks) {
              org.apache.iceberg.DataFile file = task.file();
              snapshot.add(
                  new TableFile(
                      deletes.parquetFile(file),
                      file.fileSizeInBytes(),
                      file.recordCount(),
                      schema.partition(task.spec(), file.partition()),
                      column -> schema.range(file, column),
                      deletes.of(file.location(), task.deletes())));
            }
          }
          return snapshot.files(format, settings, found.equals(metadata.currentSnapshot()));
        });
  }
}
