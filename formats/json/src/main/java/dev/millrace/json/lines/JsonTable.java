package dev.millrace.json.lines;

import static java.util.stream.Collectors.toSet;

import dev.millrace.format.FileSet;
import dev.millrace.format.index.Finding;
import dev.millrace.format.records.RecordLimit;
import dev.millrace.format.table.RecordTable;
import dev.millrace.format.table.StoredFields;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.ColumnBuilder;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.columns.FolderTypes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// JSON Lines files, or JSON arrays, as a table.
final class JsonTable extends RecordTable<Line> {
  private static final int LONGEST_LINE = 64 << 20;
  private static final String SETTING = "maxLineBytes, or --max-record-bytes";

  /// What the sample has shown.
  ///
  /// @param keysOfFiles by the files' numbers, the outermost keys of those that lack some
  private record Sampled(Schema schema, Map<Integer, List<?>> keysOfFiles) {}

  private final RecordLimit limit;
  private @Nullable Sampled sampled;

  private final boolean isArrays;

  JsonTable(FileSet files, boolean isArrays) {
    super(files);
    this.isArrays = isArrays;
    Integer most = files.settings().maxRecordBytes();
    limit =
        most == null
            ? RecordLimit.withinHeap(LONGEST_LINE, SETTING)
            : new RecordLimit(most, SETTING);
  }

  private synchronized Sampled sampled() {
    if (sampled == null) {
      List<?> found =
          new Finding(
                  (isArrays ? "JSON array fields" : "JSON fields")
                      + Arrays.asList(fileSet.settings().sampleRows(), limit.bytes()),
                  fileSet.files())
              .orElse(this::sample);
      var own = new Schema(StoredFields.fromList(found.getFirst()));
      Stream<Field> ofFolders =
          FolderTypes.fields(fileSet.files().stream().map(DataFile::partitions).toList()).stream()
              .filter(key -> own.indexOf(key.name()) < 0);
      sampled =
          new Sampled(
              new Schema(Stream.concat(own.fields().stream(), ofFolders).toList()),
              found.stream()
                  .skip(1)
                  .map(file -> (List<?>) file)
                  .collect(
                      Collectors.toMap(
                          file -> (Integer) file.getFirst(), file -> (List<?>) file.getLast())));
    }
    return sampled;
  }

  private List<?> sample() {
    var inference =
        new Inference(
            fileSet.files(),
            file -> isArrays ? new ArraySplitter(file, limit) : new LineSplitter(file, limit),
            fileSet.settings().sampleRows());
    List<Field> fields = inference.fields();
    var found = new ArrayList<Object>(List.of(StoredFields.toList(fields)));
    for (int file = 0; file < fileSet.files().size(); file++) {
      Set<String> keys = inference.keysOfFiles.get(fileSet.files().get(file));
      if (keys != null && keys.size() < fields.size()) {
        found.add(List.of(file, List.copyOf(keys)));
      }
    }
    return found;
  }

  @Override
  public Schema schema() {
    return sampled().schema;
  }

  @Override
  protected Scan<Line> newScan(Schema columns) {
    return new Scan<Line>(
        isArrays
            ? ArraySplitter.plan(fileSet.files(), limit)
            : LineSplitter.plan(fileSet.files(), limit),
        "parse JSON",
        columns.names().equals(List.of(AS_JSON.name()))
            ? JsonTable::asJson
            : new LineParser(columns));
  }

  @Override
  public boolean mayHaveAnyOf(DataFile file, List<String> columns) {
    Set<String> wanted =
        columns.stream()
            .flatMap(name -> Stream.of(name, name.replaceFirst("\\..*", "")))
            .collect(toSet());
    return columns.contains(AS_JSON.name())
        || sampled().keysOfFiles.entrySet().stream()
            .noneMatch(keys ->
                fileSet.files().get(keys.getKey()).equals(file)
                    && Collections.disjoint(keys.getValue(), wanted)
                    && Collections.disjoint(file.partitions().keySet(), wanted));
  }

  @Override
  public boolean infersTypes() {
    return true;
  }

  @Override
  public boolean hasRecordsOnLines() {
    return !isArrays;
  }

  @Override
  public Optional<Field> find(String name) {
    return name.equals(AS_JSON.name()) ? Optional.of(AS_JSON) : schema().find(name);
  }

  private static RecordBatch asJson(List<? extends Line> lines) {
    var texts = new ColumnBuilder(AS_JSON.type(), lines.size());
    for (int row = 0; row < lines.size(); row++) {
      texts.setBytes(row, lines.get(row).payload(), 0, lines.get(row).payload().length);
    }
    return new RecordBatch(
        new Schema(List.of(AS_JSON)), lines.size(), List.of(texts.build(lines.size())));
  }

  @Override
  public Optional<Function<Line, ?>> asWritten() {
    var columns = new LinkedHashSet<String>();
    schema().fields().forEach(field -> addPrinted(field, columns));
    return Optional.of(
        PrintedRows.of(
            columns, FolderTypes.of(fileSet.files().stream().map(DataFile::partitions))));
  }

  /// Adds the names of the values that lie in no list.
  private static void addPrinted(Field field, Set<String> names) {
    if (field.type().kind() == Kind.STRUCT) {
      field.parts().forEach(part -> addPrinted(part, names));
    } else {
      names.add(field.name());
    }
  }
}
