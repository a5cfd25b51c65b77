package dev.millrace.loader.counts;

import dev.millrace.error.DataException;
import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.Table;
import dev.millrace.format.index.Finding;
import dev.millrace.format.table.DataSource;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// Whether data lies sorted, as by its label, so that lanes must take more care to mix it.
///
/// It is judged on a few blocks, evenly spaced. Of a table that stores its columns apart, only
/// those that take next to no room are read, as a sorted column does.
///
/// @param acrossBlocks whether different blocks hold different kinds of rows
/// @param withinBlocks whether the rows of one block are sorted
/// @param inStep whether all blocks go through the same kinds in the same order
public record Sortedness(boolean acrossBlocks, boolean withinBlocks, boolean inStep) {
  public static final Sortedness NONE = new Sortedness(false, false, false);

  private static final int BLOCKS_BY_COLUMN = 8;
  private static final int WHOLE_BLOCKS = 4;
  private static final int MOST_COLUMNS = 256;
  private static final int ROWS_AT_ONCE = 1024;

  /// The columns that are read take at most this share of what an epoch would read of the same
  /// blocks.
  private static final double CHEAP = 0.01;

  /// Blocks that can be entered anywhere are mixed well enough if the windows hold so many of their
  /// runs.
  private static final int ENOUGH_RUNS = 256;

  /// Judges blocks that will be mixed in windows of `windowsBytes` together.
  public static Sortedness of(
      DataSource data, List<CountedBlock> blocks, long windowsBytes, Ranks ranks) {
    Block.Costs costs = blocks.getFirst().block().costs();
    if (costs.canSeek() && !costs.byColumn()) {
      return NONE; // It is cut finely in any case.
    }
    long harmless = costs.byColumn() ? windowsBytes / ENOUGH_RUNS : 0;
    int count = Math.min(blocks.size(), costs.byColumn() ? BLOCKS_BY_COLUMN : WHOLE_BLOCKS);
    List<CountedBlock> probed =
        IntStream.range(0, count)
            .mapToObj(i -> blocks.get((int) ((2L * i + 1) * blocks.size() / (2L * count))))
            .toList();
    List<Field> scalars =
        data.table().schema().flattened().fields().stream()
            .filter(field -> !field.type().kind().isNested())
            .limit(MOST_COLUMNS)
            .toList();
    var columns = new Schema(costs.byColumn() ? cheap(data, scalars, probed) : scalars);
    List<DataFile> files =
        probed.stream().map(counted -> counted.block().file()).distinct().toList();
    List<List<?>> found =
        columns.fields().isEmpty()
            ? List.of()
            : ranks.results(
                probed.stream()
                    .map(counted ->
                        new Ranks.Task(
                            new Finding(
                                data.question("runs")
                                    + List.of(
                                        columns,
                                        probed.indexOf(counted),
                                        counted.block().index(),
                                        counted.size(),
                                        harmless),
                                files),
                            () ->
                                runsIn(
                                    data.table(), counted, columns, harmless, ranks.checkOpen())))
                    .toList());
    return IntStream.range(0, columns.fields().size())
        .mapToObj(
            c -> ofColumn(found.stream().<List<?>>map(block -> (List<?>) block.get(c)).toList()))
        .reduce(NONE, Sortedness::or);
  }

  private Sortedness or(Sortedness other) {
    return new Sortedness(
        acrossBlocks || other.acrossBlocks,
        withinBlocks || other.withinBlocks,
        inStep || other.inStep);
  }

  /// Takes [Runs#toList] of each block.
  private static Sortedness ofColumn(List<List<?>> blocks) {
    boolean sameStart = blocks.stream().map(List::getFirst).distinct().count() == 1;
    boolean constant = blocks.stream().allMatch(runs -> (Boolean) runs.get(1));
    boolean within =
        blocks.stream().allMatch(runs -> (Boolean) runs.get(1) || (Boolean) runs.getLast())
            && !constant;
    return new Sortedness(within || (constant && !sameStart), within, within && sameStart);
  }

  private static List<Field> cheap(
      DataSource data, List<Field> scalars, List<CountedBlock> probed) {
    List<Block> blocks = probed.stream().map(CountedBlock::block).toList();
    Table table =
        data.format()
            .open(data.fileSet().withFiles(blocks.stream().map(Block::file).distinct().toList()));
    var sizes = new LinkedHashMap<Field, Long>();
    for (Field field : scalars) {
      try {

        table
            .find(field.name())
            .ifPresent(own ->
                sizes.put(
                    field,
                    table.blocks(new Schema(List.of(own))).stream()
                        .filter(each ->
                            blocks.stream()
                                .anyMatch(block ->
                                    block.file().equals(each.file())
                                        && block.index() == each.index()))
                        .mapToLong(each -> each.costs().storedBytes())
                        .sum()));
      } catch (DataException _) {
        // The files disagree about it.
      }
    }
    var chosen = new ArrayList<Field>();
    long room =
        (long) (CHEAP * blocks.stream().mapToLong(block -> block.costs().storedBytes()).sum());
    for (Map.Entry<Field, Long> column :
        sizes.entrySet().stream().sorted(Map.Entry.comparingByValue()).toList()) {
      room -= column.getValue();
      if (room >= 0) {
        chosen.add(column.getKey());
      }
    }
    return chosen;
  }

  private static List<?> runsIn(
      Table table,
      CountedBlock counted,
      Schema columns,
      long harmlessRunBytes,
      Runnable checkOpen) {
    List<Runs> runs = Stream.generate(Runs::new).limit(columns.fields().size()).toList();
    try (BlockReader reader = table.read(counted.block(), columns, 0)) {
      for (boolean more = true; more; checkOpen.run()) {
        try {
          RecordBatch rows = reader.next(ROWS_AT_ONCE);
          more = rows != null;
          for (int c = 0; rows != null && c < runs.size(); c++) {
            runs.get(c).add(rows.column(c));
          }
        } catch (BadRows _) {
          // The epoch reports them in their places.
        }
      }
    }
    return runs.stream().map(column -> column.toList(counted.size(), harmlessRunBytes)).toList();
  }
}
