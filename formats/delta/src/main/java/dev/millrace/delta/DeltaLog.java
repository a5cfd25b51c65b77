package dev.millrace.delta;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.Selection;
import dev.millrace.parquet.Snapshot;
import dev.millrace.parquet.snapshot.Deletes;
import dev.millrace.parquet.snapshot.TableFile;
import dev.millrace.storage.DataFile;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.ScanImpl;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.internal.actions.DeletionVectorDescriptor;
import io.delta.kernel.internal.deletionvectors.DeletionVectorUtils;
import io.delta.kernel.utils.CloseableIterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Resolves one version of a table to its files and their deletion vectors.
final class DeltaLog {
  private final String path;
  private final Selection selection;
  private final LogFiles files;
  private final Engine engine;
  private final long newest;

  DeltaLog(String path, List<DataFile> log, Selection selection) {
    this.path = path;
    this.selection = selection;
    this.files = new LogFiles(DataFile.of(path), log);
    this.engine = new LogEngine(files);
    this.newest =
        log.stream()
            .map(DataFile::name)
            .filter(name -> name.matches("0\\d{19}\\.json"))
            .mapToLong(name -> Long.parseLong(name.substring(0, name.indexOf('.'))))
            .max()
            .orElse(0);
  }

  FileSet files(Format format, ReadSettings settings) {
    String wanted = selection.versions().get(path);
    if (wanted != null && (!wanted.matches("\\d{1,18}") || Long.parseLong(wanted) > newest)) {
      throw failure("the table has no version " + wanted + "; its newest is " + newest, null);
    }
    String problem =
        wanted == null || Long.parseLong(wanted) == newest
            ? "the table's log cannot be read: "
            : "version "
                + wanted
                + " of the table cannot be read; its log may have been cleaned up: ";
    SnapshotImpl found =
        inKernel(
            problem,
            () -> {
              var table = io.delta.kernel.Table.forPath(engine, LogFiles.ROOT);
              return (SnapshotImpl)
                  (wanted == null
                      ? table.getLatestSnapshot(engine)
                      : table.getSnapshotAsOfVersion(engine, Long.parseLong(wanted)));
            });
    DeltaSchema schema = inKernel(problem, () -> new DeltaSchema(found));
    var snapshot =
        new Snapshot(path, String.valueOf(found.getVersion()), schema.columns(), selection);
    return inKernel(
        problem,
        () -> {
          try (CloseableIterator<FilteredColumnarBatch> batches =
              ((ScanImpl) found.getScanBuilder().build()).getScanFiles(engine, true)) {
            batches.forEachRemaining(batch ->
                batch.getRows().forEachRemaining(row -> snapshot.add(fileOf(row, schema))));
          }
          return snapshot.files(format, settings, found.getVersion() == newest);
        });
  }

  private <T> T inKernel(String problem, Callable<T> work) {
    try {
      return work.call();
    } catch (Exception e) {
      throw failure(problem + reasonOf(e), e);
    }
  }

  /// Kernel wraps the failures of its engine.
  private String reasonOf(Exception thrown) {
    List<Throwable> chain =
        Stream.<Throwable>iterate(thrown, Objects::nonNull, Throwable::getCause).limit(16).toList();
    chain.stream()
        .filter(DataException.class::isInstance)
        .findFirst()
        .ifPresent(own -> {
          throw (DataException) own;
        });
    return String.valueOf(thrown.getMessage()).replace(LogFiles.ROOT, path);
  }

  private DataException failure(String problem, @Nullable Throwable cause) {
    return new DataException(problem, Origin.ofFile(path), null, cause);
  }

  private TableFile fileOf(io.delta.kernel.data.Row row, DeltaSchema schema) {
    var added = new AddFile(row.getStruct(InternalScanFileUtils.ADD_FILE_ORDINAL));
    var statistics = new FileStatistics(added.getStatsJson().orElse("{}"), schema);
    DataFile file = files.dataFile(added.getPath());
    return new TableFile(
        file,
        added.getSize(),
        statistics.rows(),
        schema.partition(InternalScanFileUtils.getPartitionValues(row)),
        statistics::range,
        added
            .getDeletionVector()
            .map(vector ->
                new Deletes(
                    vector.getUniqueId(),
                    vector.getCardinality(),
                    () -> positionsOf(vector, file),
                    List.of()))
            .orElse(Deletes.NONE));
  }

  private LongStream positionsOf(DeletionVectorDescriptor vector, DataFile file) {
    try {
      return LongStream.of(
          DeletionVectorUtils.loadNewDvAndBitmap(engine, LogFiles.ROOT, vector)._2.toArray());
    } catch (RuntimeException e) {
      throw new StorageException(
          file.path(), "its deletion vector is damaged, or has been vacuumed: " + reasonOf(e), e);
    }
  }
}
