package dev.millrace.format.table;

import dev.millrace.Dataset;
import dev.millrace.DatasetIterator;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.engine.plan.Batching;
import dev.millrace.engine.plan.Part;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.error.spelling.Names;
import dev.millrace.format.Block;
import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.Formats;
import dev.millrace.format.ReadSettings;
import dev.millrace.format.Selection;
import dev.millrace.format.Table;
import dev.millrace.operator.BatchPlan;
import dev.millrace.operator.Step;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.paths.PathNames;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.columns.FeatureColumns;
import dev.millrace.tensor.columns.Identifiers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/// The files that a user has named, opened as a [Table], and their rows as tensors.
public final class DataSource {
  private static final int SAMPLE_ROWS = 1000;
  private static final long SAMPLE_BYTES = 4 << 20;

  private final FileSet fileSet;
  private final Table table;
  private @Nullable List<Feature<?>> features;

  public DataSource(FileSet fileSet, Table table) {
    List<DataFile> own = table.files();
    this.fileSet = own.isEmpty() ? fileSet : fileSet.withFiles(own);
    this.table = table;
  }

  public static DataSource of(FileSet files) {
    var all = new DataSource(files, files.format().open(files));
    if (files.filter().keepsAll()) {
      return all;
    }
    files.filter().columns().forEach(all::column);
    return new DataSource(
        files, all.table.where(files.filter()).orElseGet(() -> new FilteredTable(all)));
  }

  /// Lists files, folders or globs, finds their format unless the settings name it, and opens them.
  public static DataSource open(List<String> paths, ReadSettings settings) {
    return open(paths, settings, Selection.ALL);
  }

  /// Like [#open(List, ReadSettings)], but for some of the files.
  public static DataSource open(List<String> paths, ReadSettings settings, Selection selection) {
    return of(Formats.list(paths, settings, selection));
  }

  public Table table() {
    return table;
  }

  public FileSet fileSet() {
    return fileSet;
  }

  public Format format() {
    return fileSet.format();
  }

  public List<DataFile> files() {
    return fileSet.files();
  }

  public List<String> paths() {
    return fileSet.paths();
  }

  public ReadSettings settings() {
    return fileSet.settings();
  }

  /// Names the stage that reads the table's blocks. Checkpoints hold it.
  public String stageName() {
    return "read "
        + format().name().substring(0, 1).toUpperCase(Locale.ROOT)
        + format().name().substring(1)
        + fileSet.choice();
  }

  /// Returns a question for a finding, with the settings that decide which rows are found. The
  /// files' own versions tell their snapshots apart.
  public String question(String what) {
    return what
        + Arrays.asList(
            format().name(),
            settings().csvLayout(),
            settings().maxRecordBytes(),
            settings().format() == null)
        + fileSet.filter();
  }

  /// Returns an error about the data as a whole.
  public DataException failure(String problem) {
    return new DataException(problem, Origin.ofFile(String.join(", ", paths())), null, null);
  }

  /// Returns whether each record names its own features, so that the schema is only that of a
  /// sample.
  public boolean hasOwnFeatures() {
    return table instanceof RecordTable<?> records && records.ownFeatures().isPresent();
  }

  /// Returns the word for a feature in messages.
  public String featureWord() {
    return hasOwnFeatures() || format().hasOneRecordPerFile() ? "feature" : "column";
  }

  /// Returns the feature that is the label, unless the user names one.
  public String usualLabel() {
    List<String> usual = format().usualLabels();
    return usual.stream()
        .filter(name -> usual.size() > 1 && table.schema().indexOf(name) >= 0)
        .findFirst()
        .orElse(usual.getFirst());
  }

  /// Returns whether some column may hold encoded images.
  public boolean mayHoldImages() {
    return hasOwnFeatures()
        || table.schema().flattened().fields().stream()
            .anyMatch(field -> field.type().leaf().kind() == Kind.BINARY);
  }

  /// Returns the number of rows, if the files say it.
  public OptionalLong knownCount() {
    if (table instanceof RecordTable<?>) {
      return OptionalLong.empty();
    }
    List<Block> blocks = table.blocks(new Schema(List.of()));
    return blocks.stream().anyMatch(block -> block.rows() == Block.UNKNOWN)
        ? OptionalLong.empty()
        : OptionalLong.of(blocks.stream().mapToLong(Block::rows).sum());
  }

  /// Returns the column that a name means.
  ///
  /// @throws DataException if there is none
  public Field column(String name) {
    return table
        .find(name)
        .orElseThrow(() -> {
          List<String> names = table.schema().flattened().names();
          if (names.isEmpty()) {
            var _ = rows().take(1).count(); // If no record can be read, this says why.
          }
          return failure(
              "there is no "
                  + featureWord()
                  + " "
                  + Names.withGuess(name, names)
                  + "; there are "
                  + names);
        });
  }

  /// Returns the first rows of some columns, each as a batch of its own, without the bad ones.
  public List<RecordBatch> sample(Schema columns) {
    var rows = new ArrayList<RecordBatch>();
    Dataset<Row> first =
        Reading.of(this, files(), columns, "", UnaryOperator.identity())
            .arranged(records -> records.take(SAMPLE_ROWS))
            .rows()
            .skipErrors(SAMPLE_ROWS, _ -> {});
    try (DatasetIterator<Batch<Row>> pass =
        Datasets.then(
                first,
                plan -> new BatchPlan<>(plan, new Batching(1, false, Batching.Form.COLUMNS, null)))
            .iterator()) {
      for (long bytes = 0;
          bytes < SAMPLE_BYTES && pass.hasNext();
          bytes += rows.getLast().bytes()) {
        rows.add(pass.next().columns().orElseThrow());
      }
    }
    return rows;
  }

  /// Returns the columns that tensors can hold, in the types that the user has stated, and logs the
  /// others.
  public synchronized List<Feature<?>> features() {
    if (features == null) {
      settings().statedTypes().keySet().forEach(this::column);
      List<Field> fields = table.schema().flattened().fields();
      List<String> leftOut =
          fields.stream()
              .filter(field -> field.feature().isEmpty())
              .map(field -> "'" + field.name() + "' is " + field.type())
              .toList();
      if (!leftOut.isEmpty()) {
        System.getLogger("dev.millrace")
            .log(
                System.Logger.Level.WARNING,
                "left out "
                    + leftOut.size()
                    + " column(s) that tensors cannot hold: "
                    + PathNames.some(leftOut));
      }
      features =
          fields.stream()
              .filter(field -> field.feature().isPresent())
              .<Feature<?>>map(this::featureOf)
              .toList();
    }
    return features;
  }

  private Feature<?> featureOf(Field field) {
    DType own = field.type().dtype().orElseThrow();
    DType type =
        settings()
            .statedTypes()
            .getOrDefault(
                field.name(),
                hasNullIntegers(field) ? DType.FLOAT64 : own == DType.UINT8 ? DType.INT32 : own);
    Feature<?> single = Feature.of(field.name(), type);
    return field.type().kind().isList() ? single.variableLength() : single;
  }

  /// A list of integers with nulls in it is read as floats, which have NaN.
  private boolean hasNullIntegers(Field field) {
    Kind kind = field.type().leaf().kind();
    return field.type().kind().isList()
        && field.type().item().nulls() == Nulls.SOME
        && (kind == Kind.BOOL || kind.isInteger())
        && sample(new Schema(List.of(field))).stream()
            .anyMatch(row -> row.column(0).leaf().hasNulls());
  }

  /// Returns every feature of each record. A row lacks those that are null in it.
  public Dataset<Row> rows() {
    return rows(files());
  }

  /// Returns the [#rows()] of some of the files.
  public Dataset<Row> rows(List<DataFile> some) {
    if (table instanceof RecordTable<?> records && records.ownFeatures().isPresent()) {
      return ownRows(records, some);
    }
    var typed = new HashMap<String, Field>();
    features().forEach(key -> typed.put(key.name(), wanted(key)));
    // A table that was sampled must be asked for all its columns, to tell when one comes late.
    Schema columns =
        table instanceof RecordTable<?>
            ? new Schema(
                    table.schema().flattened().fields().stream()
                        .map(field -> typed.getOrDefault(field.name(), field))
                        .toList())
                .complete()
            : new Schema(features().stream().map(this::wanted).toList());
    return read(some, columns, features(), false);
  }

  private <R> Dataset<Row> ownRows(RecordTable<R> records, List<DataFile> some) {
    return Datasets.of(records.records().part(Part.with(some)))
        .map(Step.of("records as rows", "", false, records.ownFeatures().orElseThrow()));
  }

  /// Returns the column that a feature is read from, in the feature's type.
  public Field wanted(Feature<?> key) {
    Field column = column(key.name());
    // Hugging Face keeps an image or a sound as a struct of its bytes and its path.
    if (column.type().kind() == Kind.STRUCT && table.find(key.name() + ".bytes").isPresent()) {
      column = column(key.name() + ".bytes");
    }
    if (!column.parts().isEmpty()) {
      throw failure(
          "the column '"
              + key.name()
              + "' is a struct; ask for its fields "
              + new Schema(column.parts()).flattened().names());
    }
    Kind kind = column.type().leaf().kind();
    if (kind == Kind.MAP) {
      throw failure("the column '" + key.name() + "' is a map, which tensors cannot hold");
    }
    if (column.type().kind().isList()
        && column.type().item().type().kind().isList()
        && column.type().dtype().isEmpty()
        && key.shape().rank() == 0) {
      throw failure(
          "the column '"
              + key.name()
              + "' is a list of lists, which "
              + key
              + " cannot hold; give the feature the shape of its inner lists, or read it with a Loader");
    }
    boolean same = column.type().leaf().dtype().equals(Optional.of(key.dtype()));
    return same ? column : column.withType(column.type().withLeaf(ColumnType.of(key.dtype())));
  }

  /// Returns the rows of `keys`, in which a null is an error unless it has a default. With no keys,
  /// returns [#rows()].
  public Dataset<Row> read(List<Feature<?>> keys) {
    if (keys.isEmpty()
        && !hasOwnFeatures()
        && features().isEmpty()
        && !table.schema().fields().isEmpty()) {
      throw failure(
          "tensors can hold none of the columns " + table.schema() + "; read them with a Loader");
    }
    return keys.isEmpty()
        ? rows()
        : read(
            files(),
            new Schema(FeatureColumns.distinct(keys).stream().map(this::wanted).toList()),
            keys,
            true);
  }

  /// Returns the rows of `keys`, which are made from `columns`.
  ///
  /// @param declared see [FeatureColumns]
  public Dataset<Row> read(
      List<DataFile> some, Schema columns, List<Feature<?>> keys, boolean declared) {
    return Reading.of(
            this,
            some,
            columns,
            Identifiers.of(keys.toArray(Feature<?>[]::new)),
            new FeatureColumns(keys, declared))
        .rows();
  }
}
