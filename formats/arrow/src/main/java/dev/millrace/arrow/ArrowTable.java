package dev.millrace.arrow;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.Table;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import dev.millrace.tensor.Schema;
import dev.millrace.tensor.columns.FolderTypes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.TreeSet;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Arrow files as a table, whose blocks are runs of their record batches. A file may have its
/// columns in any order, and may lack some.
final class ArrowTable implements Table {
  private static final int FILES_AT_ONCE = 32;

  private record Opened(SequencedMap<DataFile, ArrowFile> files, Schema schema) {}

  private final List<DataFile> files;
  private @Nullable Opened opened;

  ArrowTable(List<DataFile> files) {
    this.files = files;
  }

  private synchronized Opened opened() {
    if (opened == null) {
      var all = new LinkedHashMap<DataFile, ArrowFile>();
      files.stream()
          .gather(Gatherers.mapConcurrent(FILES_AT_ONCE, ArrowFile::open))
          .filter(file -> file.index.batches().length > 0)
          .forEachOrdered(file -> all.put(file.file, file));
      opened = new Opened(all, merged(List.copyOf(all.values())));
    }
    return opened;
  }

  private static Schema merged(List<ArrowFile> files) {
    var columns = new LinkedHashMap<String, Field>();
    var foreign = new TreeSet<String>();
    for (ArrowFile file : files) {
      Origin origin = Origin.ofFile(file.file.path());
      file.columns.forEach(column ->
          column
              .foreignType()
              .ifPresent(type -> foreign.add("'" + column.field().name() + "' is " + type)));
      file.schema
          .fields()
          .forEach(field ->
              columns.merge(
                  field.name(),
                  field,
                  (known, own) ->
                      known
                          .widenedTo(own)
                          .orElseThrow(() ->
                              new DataException(
                                  "the column '"
                                      + own.name()
                                      + "' is "
                                      + own.type()
                                      + " here, but "
                                      + known.type()
                                      + " in the files before",
                                  origin,
                                  null,
                                  null))));
      if (!file.classes.equals(files.getFirst().classes)) {
        throw new DataException(
            "this file has other classes than "
                + files.getFirst().file
                + ", so their labels would not agree",
            origin,
            null,
            null);
      }
    }
    if (!foreign.isEmpty()) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.WARNING,
              "left out the columns whose types Millrace does not read: " + foreign);
    }
    columns.replaceAll((name, field) ->
        files.stream().allMatch(file -> file.schema.indexOf(name) >= 0)
            ? field
            : field.withNulls(Nulls.SOME));
    FolderTypes.fields(files.stream().map(file -> file.file.partitions()).toList())
        .forEach(key -> columns.putIfAbsent(key.name(), key));
    return new Schema(List.copyOf(columns.values()));
  }

  @Override
  public Schema schema() {
    return opened().schema;
  }

  @Override
  public List<Block> blocks(Schema columns) {
    return opened().files.values().stream().flatMap(file -> file.blocks(columns).stream()).toList();
  }

  @Override
  public BlockReader read(Block block, Schema columns, long firstRow) {
    Opened known = opened();
    return new BatchReader(
        requireNonNull(known.files.get(block.file())),
        block,
        new Schema(
            columns.names().stream().map(name -> known.schema.find(name).orElseThrow()).toList()),
        firstRow);
  }

  @Override
  public boolean mayHaveAnyOf(DataFile file, List<String> columns) {
    ArrowFile own = opened().files.get(file);
    return own == null
        || columns.stream()
            .anyMatch(name -> own.placeOf(name) >= 0 || file.partitions().containsKey(name));
  }

  @Override
  public List<String> classes() {
    return opened().files.values().stream()
        .limit(1)
        .map(file -> file.classes)
        .flatMap(classes ->
            classes.containsKey("label")
                ? Stream.of(classes.get("label"))
                : classes.values().stream())
        .findFirst()
        .orElse(List.of());
  }
}
