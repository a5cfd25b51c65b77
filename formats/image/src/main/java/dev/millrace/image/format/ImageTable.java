package dev.millrace.image.format;

import dev.millrace.Dataset;
import dev.millrace.error.DataException;
import dev.millrace.error.StorageException;
import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.Filter;
import dev.millrace.format.Table;
import dev.millrace.format.table.DataSource;
import dev.millrace.image.ImageFolder;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Image files as a table. Each is one row and one block, labelled by its folder or by another
/// table.
public final class ImageTable implements Table {
  private final ImageFolder folder;
  private final @Nullable String labelColumn;

  ImageTable(ImageFolder folder, @Nullable String labelColumn) {
    this.folder = folder;
    this.labelColumn = labelColumn;
  }

  /// Returns the table of `data`, if that is image files.
  public static Optional<ImageTable> of(DataSource data) {
    return data.table() instanceof ImageTable images ? Optional.of(images) : Optional.empty();
  }

  @Override
  public List<String> classes() {
    return folder.classes();
  }

  /// Returns some columns of some of the files, without reading an image.
  public RecordBatch described(List<DataFile> some, Schema columns) {
    if (columns.indexOf(ImageFolder.IMAGE.name()) >= 0) {
      throw new IllegalArgumentException(
          "images are chosen by their label or their other columns, and not by their bytes");
    }
    return select(RecordBatch.of(some.stream().map(folder::describe).toList()), columns);
  }

  @Override
  public Optional<Table> where(Filter filter) {
    var judged =
        new Schema(
            filter.columns().stream().map(name -> schema().find(name).orElseThrow()).toList());
    List<DataFile> all = files();
    Set<DataFile> kept =
        filter.on(judged).passing(described(all, judged)).stream()
            .mapToObj(all::get)
            .collect(Collectors.toSet());
    if (kept.isEmpty()) {
      throw new DataException("no image passes the filter " + filter);
    }
    return Optional.of(new ImageTable(folder.keeping(kept::contains), labelColumn));
  }

  /// Returns this table in place of that of `data`.
  public DataSource in(DataSource data) {
    return new DataSource(data.fileSet(), this);
  }

  public ImageFolder folder() {
    return folder;
  }

  /// Returns the column of the table that labels the images, or empty if their folders do.
  public Optional<String> labelColumn() {
    return Optional.ofNullable(labelColumn);
  }

  /// Returns these images with the labels of a table.
  ///
  /// @param fileColumn the column that names the images, or null to find it
  public ImageTable labelledBy(Dataset<Row> table, @Nullable String fileColumn, String label) {
    return new ImageTable(
        fileColumn == null
            ? folder.withLabels(table, label)
            : folder.withLabels(table, fileColumn, label),
        label);
  }

  /// Returns these images with the labels in a column of their own table, if they have such a
  /// column.
  public ImageTable labelledByColumn(String column) {
    return folder.columns().stream().anyMatch(each -> each.name().equals(column))
        ? new ImageTable(folder.withLabels(column), column)
        : this;
  }

  /// Returns these images with the classes numbered as in `names`.
  public ImageTable withClasses(List<String> names) {
    return new ImageTable(folder.withClasses(names), labelColumn);
  }

  /// Returns the images that are `kept`, labelled by the sub-folders that hold those, and by
  /// nothing else.
  public ImageTable byOwnFolders(Predicate<DataFile> kept) {
    ImageFolder some = ImageFolder.of(files().stream().filter(kept).toList());
    return new ImageTable(
        some.withClasses(
            some.files().toList().stream()
                .flatMap(file -> some.classOf(file).stream())
                .distinct()
                .sorted()
                .toList()),
        null);
  }

  @Override
  public List<DataFile> files() {
    return folder.files().toList();
  }

  @Override
  public Schema schema() {
    var fields = new ArrayList<>(List.of(Field.of(ImageFolder.IMAGE).withRole(Field.Role.IMAGE)));
    if (!folder.classes().isEmpty()) {
      fields.add(Field.of(ImageFolder.LABEL));
    }
    for (Feature<?> column : folder.columns()) {
      ColumnType type = ColumnType.of(column);
      fields.add(
          Field.of(
              column.name(),
              column.dtype() == DType.BYTES ? type.withLeaf(ColumnType.of(Kind.TEXT)) : type,
              folder.lacksSome(column.name()) ? Nulls.SOME : Nulls.UNSEEN));
    }
    return new Schema(fields);
  }

  @Override
  public List<Block> blocks(Schema columns) {
    return files().stream().map(file -> Block.of(file, 0, 0, 1, file.stat().size())).toList();
  }

  @Override
  public BlockReader read(Block block, Schema columns, long firstRow) {
    var given = new AtomicBoolean(firstRow > 0);
    return _ -> {
      try {
        return given.getAndSet(true)
            ? null
            : select(RecordBatch.of(List.of(folder.reader().apply(block.file()))), columns);
      } catch (StorageException e) {
        throw e;
      } catch (DataException e) {
        throw new BadRows(1, e);
      }
    };
  }

  /// Returns `columns` of the rows that the folder's reader has made.
  public static RecordBatch select(RecordBatch rows, Schema columns) {
    return new RecordBatch(
        columns,
        rows.rows(),
        columns.fields().stream()
            .map(field -> {
              int at = rows.schema().indexOf(field.name());
              return at < 0 ? Column.nulls(field.type(), rows.rows()) : rows.column(at).cast(field);
            })
            .toList());
  }
}
