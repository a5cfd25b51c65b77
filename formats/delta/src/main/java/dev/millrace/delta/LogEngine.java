package dev.millrace.delta;

import dev.millrace.parquet.Snapshot;
import dev.millrace.parquet.snapshot.TableColumn;
import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.defaults.engine.DefaultExpressionHandler;
import io.delta.kernel.defaults.engine.DefaultFileSystemClient;
import io.delta.kernel.defaults.engine.DefaultJsonHandler;
import io.delta.kernel.defaults.internal.data.DefaultColumnarBatch;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.ExpressionHandler;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.engine.FileSystemClient;
import io.delta.kernel.engine.JsonHandler;
import io.delta.kernel.engine.ParquetHandler;
import io.delta.kernel.expressions.Column;
import io.delta.kernel.expressions.Predicate;
import io.delta.kernel.internal.util.ColumnMapping;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.DataFileStatus;
import io.delta.kernel.utils.FileStatus;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/// What Kernel reads a log with: its own handlers for JSON, and Millrace's reader for checkpoints,
/// which needs no Hadoop.
record LogEngine(LogFiles files) implements Engine, ParquetHandler {
  @Override
  public ExpressionHandler getExpressionHandler() {
    return new DefaultExpressionHandler();
  }

  @Override
  public JsonHandler getJsonHandler() {
    return new DefaultJsonHandler(files);
  }

  @Override
  public FileSystemClient getFileSystemClient() {
    return new DefaultFileSystemClient(files);
  }

  @Override
  public ParquetHandler getParquetHandler() {
    return this;
  }

  @Override
  public CloseableIterator<FileReadResult> readParquetFiles(
      CloseableIterator<FileStatus> checkpoints, StructType schema, Optional<Predicate> hint) {
    List<TableColumn> columns = DeltaSchema.columnsOf(schema, ColumnMapping.ColumnMappingMode.NONE);
    return checkpoints.flatMap(status ->
        Utils.toCloseableIterator(Snapshot.rowsOf(files.file(status.getPath()), columns))
            .map(rows -> {
              var vectors = new ColumnVector[schema.length()];
              Arrays.setAll(
                  vectors,
                  c ->
                      new KernelVector(schema.at(c).getDataType(), rows.column(c), 0, rows.rows()));
              return new FileReadResult(
                  new DefaultColumnarBatch(rows.rows(), schema, vectors), status.getPath());
            }));
  }

  @Override
  public CloseableIterator<DataFileStatus> writeParquetFiles(
      String folder, CloseableIterator<FilteredColumnarBatch> rows, List<Column> statistics) {
    throw LogFiles.readOnly();
  }

  @Override
  public void writeParquetFileAtomically(
      String path, CloseableIterator<FilteredColumnarBatch> rows) {
    throw LogFiles.readOnly();
  }
}
