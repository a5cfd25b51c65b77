package dev.millrace.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.Block;
import dev.millrace.format.table.SoftCache;
import dev.millrace.parquet.Snapshot;
import dev.millrace.parquet.snapshot.Deletes;
import dev.millrace.parquet.snapshot.TableColumn;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.deletes.PositionDeleteIndex;

/// Reads a table's position deletes, equality deletes and deletion vectors.
final class DeleteFiles {
  private static final List<TableColumn> POSITIONS =
      List.of(
          TableColumn.of(
              "file_path",
              ColumnType.of(Kind.TEXT),
              MetadataColumns.DELETE_FILE_PATH.fieldId(),
              List.of("file_path")),
          TableColumn.of(
              "pos",
              ColumnType.of(Kind.INT64),
              MetadataColumns.DELETE_FILE_POS.fieldId(),
              List.of("pos")));

  private final TableFiles files;
  private final IcebergSchema schema;
  private final Map<List<Integer>, List<TableColumn>> keys = new HashMap<>();

  /// By a file of deletes, the rows of each data file.
  private final SoftCache<String, Map<String, long[]>> positions = new SoftCache<>();

  DeleteFiles(TableFiles files, IcebergSchema schema) {
    this.files = files;
    this.schema = schema;
  }

  DataFile parquetFile(ContentFile<?> file) {
    if (file.format() != FileFormat.PARQUET || file.keyMetadata() != null) {
      throw new DataException(
          "this file of the table is "
              + (file.keyMetadata() != null ? "encrypted" : file.format())
              + ", and Millrace reads tables of plain Parquet",
          Origin.ofFile(file.location()),
          null,
          null);
    }
    return files.at(file.location());
  }

  Deletes of(String dataFile, List<DeleteFile> deletes) {
    if (deletes.isEmpty()) {
      return Deletes.NONE;
    }
    String id =
        deletes.stream()
            .map(file -> file.location() + "@" + file.contentOffset())
            .sorted()
            .toList()
            .toString();
    List<Supplier<LongStream>> byPlace =
        deletes.stream()
            .filter(file -> file.content() == FileContent.POSITION_DELETES)
            .map(file -> positionsIn(file, dataFile))
            .toList();
    boolean isOneVector = deletes.size() == 1 && deletes.getFirst().format() == FileFormat.PUFFIN;
    return new Deletes(
        UUID.nameUUIDFromBytes(id.getBytes(UTF_8)).toString(),
        isOneVector ? deletes.getFirst().recordCount() : Block.UNKNOWN,
        () -> byPlace.stream().flatMapToLong(Supplier::get),
        deletes.stream()
            .filter(file -> file.content() == FileContent.EQUALITY_DELETES)
            .map(file ->
                new Deletes.ByValue(
                    keys.computeIfAbsent(file.equalityFieldIds(), schema::columnsWithIds),
                    parquetFile(file)))
            .toList());
  }

  private Supplier<LongStream> positionsIn(DeleteFile deletes, String dataFile) {
    if (deletes.format() == FileFormat.PUFFIN) {
      return () -> vectorIn(deletes);
    }
    DataFile file = parquetFile(deletes);
    return () ->
        LongStream.of(
            positions.get(file.path(), () -> read(file)).getOrDefault(dataFile, new long[0]));
  }

  private static Map<String, long[]> read(DataFile file) {
    var rows = new HashMap<String, LongStream.Builder>();
    Snapshot.rowsOf(file, POSITIONS)
        .forEachRemaining(batch -> {
          for (int row = 0; row < batch.rows(); row++) {
            if (!(batch.column(0).get(row) instanceof byte[] path
                && batch.column(1).get(row) instanceof Long position)) {
              throw new DataException(
                  "a delete names no file or no row", Origin.ofFile(file.path()), null, null);
            }
            rows.computeIfAbsent(new String(path, UTF_8), _ -> LongStream.builder()).add(position);
          }
        });
    return rows.entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().build().toArray()));
  }

  private LongStream vectorIn(DeleteFile vector) {
    DataFile file = files.at(vector.location());
    LongStream.Builder rows = LongStream.builder();
    try (InputStream in = file.open(vector.contentOffset(), vector.contentSizeInBytes())) {
      PositionDeleteIndex.deserialize(in.readAllBytes(), vector).forEach(rows::add);
    } catch (StorageException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      throw new StorageException(file.path(), "a deletion vector is damaged: " + e.getMessage(), e);
    }
    return rows.build();
  }
}
