package dev.millrace.format.npy;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.format.Block;
import dev.millrace.format.NumberedTable;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.paths.PathNames;
import dev.millrace.storage.paths.SplitWords;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Arrays as a table. Files whose names differ only in numbers are the shards of one column, and
/// other names are other columns of the same rows.
final class NpyTable implements NumberedTable {
  private static final int FILES_AT_ONCE = 32;

  /// Where a column lies in each shard.
  private record Place(String array, int member) {}

  /// @param arrays each name's shards
  private record Layout(
      Map<String, List<NpyArray>> arrays, Map<String, Place> places, Schema schema) {}

  private final List<DataFile> files;
  private @Nullable Layout layout;

  NpyTable(List<DataFile> files) {
    this.files = files;
  }

  /// Returns `x` for `x_train_003.npy`.
  private static String columnOf(DataFile file) {
    String name =
        Stream.of(file.name().replaceFirst("(?i)\\.npy$", "").split("[-_. ]", -1))
            .map(word -> word.replaceFirst("\\d{2,}$|^\\d+$|(?<=[a-z]{3})\\d$", ""))
            .filter(word ->
                !word.isEmpty() && !word.matches("of|part|shard") && SplitWords.in(word).isEmpty())
            .collect(joining("_"));
    return name.isEmpty() ? "values" : name;
  }

  private synchronized Layout layout() {
    if (layout == null) {
      Map<String, List<NpyArray>> arrays =
          files.stream()
              .gather(
                  Gatherers.mapConcurrent(
                      FILES_AT_ONCE, file -> new NpyArray(file, NpyHeader.read(file))))
              .collect(
                  Collectors.groupingBy(
                      array -> columnOf(array.file()), LinkedHashMap::new, Collectors.toList()));
      var places = new HashMap<String, Place>();
      var fields = new ArrayList<Field>();
      arrays.forEach((name, shards) -> {
        requireSameRows(arrays.values().iterator().next(), shards);
        List<Field> own = fieldsOf(name, shards);
        for (int member = 0; member < own.size(); member++) {
          if (places.put(own.get(member).name(), new Place(name, member)) != null) {
            throw failure(
                shards.getFirst(),
                "another array has a column '" + own.get(member).name() + "' too");
          }
        }
        fields.addAll(own);
      });
      layout = new Layout(arrays, places, new Schema(fields));
    }
    return layout;
  }

  private static void requireSameRows(List<NpyArray> first, List<NpyArray> shards) {
    Function<List<NpyArray>, List<Long>> rows =
        some -> some.stream().map(array -> array.header().rows()).toList();
    if (!rows.apply(first).equals(rows.apply(shards))) {
      throw failure(
          shards.getFirst(),
          "arrays with different names are columns of the same rows, but this one has "
              + PathNames.some(rows.apply(shards))
              + " rows, and "
              + first.getFirst().file().name()
              + " has "
              + PathNames.some(rows.apply(first))
              + ". Name the files that belong together");
    }
  }

  private static List<Field> fieldsOf(String name, List<NpyArray> shards) {
    var fields = new ArrayList<>(shards.getFirst().fields(name));
    for (NpyArray shard : shards) {
      List<Field> own = shard.fields(name);
      Supplier<DataException> misfit =
          () ->
              failure(
                  shard,
                  "it holds "
                      + own
                      + ", but "
                      + shards.getFirst().file().name()
                      + " holds "
                      + fields);
      if (!new Schema(own).names().equals(new Schema(fields).names())) {
        throw misfit.get();
      }
      for (int i = 0; i < own.size(); i++) {
        fields.set(i, fields.get(i).widenedTo(own.get(i)).orElseThrow(misfit));
      }
    }
    return fields;
  }

  private static DataException failure(NpyArray array, String problem) {
    return new DataException(problem, Origin.ofFile(array.file().path()), null, null);
  }

  @Override
  public Schema schema() {
    return layout().schema;
  }

  @Override
  public List<Block> blocks(Schema columns) {
    Layout known = layout();
    List<NpyArray> first = known.arrays.values().iterator().next();
    List<List<NpyArray>> wanted =
        columns.names().stream()
            .map(name -> requireNonNull(known.places.get(name)).array)
            .distinct()
            .map(known.arrays::get)
            .toList();
    return IntStream.range(0, first.size())
        .mapToObj(shard ->
            Block.of(
                first.get(shard).file(),
                shard,
                0,
                first.get(shard).header().rows(),
                Math.max(
                    1,
                    wanted.stream()
                        .mapToLong(shards -> shards.get(shard).file().stat().size())
                        .sum())))
        .toList();
  }

  @Override
  public RecordBatch take(Block block, Schema columns, long[] rows) {
    Layout known = layout();
    var read = new HashMap<String, byte[]>();
    List<Field> fields =
        columns.names().stream().map(name -> known.schema.find(name).orElseThrow()).toList();
    return new RecordBatch(
        new Schema(fields),
        rows.length,
        fields.stream()
            .map(field -> {
              Place place = requireNonNull(known.places.get(field.name()));
              NpyArray array = requireNonNull(known.arrays.get(place.array)).get(block.index());
              return array
                  .decode(place.member, read.computeIfAbsent(place.array, _ -> array.read(rows)))
                  .cast(field);
            })
            .toList());
  }
}
