package dev.millrace.loader.balance;

import dev.millrace.engine.plan.SplitRule;
import dev.millrace.format.Block;
import dev.millrace.format.index.Finding;
import dev.millrace.format.table.BlockNotes;
import dev.millrace.format.table.BlockScan;
import dev.millrace.format.table.DataSource;
import dev.millrace.loader.counts.CountedBlock;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.operator.split.Side;
import dev.millrace.tensor.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Makes each pass over a table give each value of a column equally often. It reads the table once,
/// as any pass does: rows of a rare class are given several times, and some of a common one wait
/// for another epoch.
public record Balance(DataSource data, Field column) {
  public Balance {
    var _ = Quota.requireClasses(column);
  }

  public String id() {
    return " balanced by " + column.name();
  }

  /// Counts the classes in the blocks of `scan`, among the rows on `side`.
  public ClassCensus count(
      BlockScan scan, List<CountedBlock> blocks, @Nullable Side side, SplitRule rule, Ranks ranks) {
    var notes = new HashMap<String, BlockNotes<BlockClasses>>();
    var tasks = new ArrayList<Ranks.Task>();
    var readers = new ArrayList<Supplier<BlockClasses>>();
    for (CountedBlock counted : blocks) {
      Block block = counted.block();
      long key = side == null ? 0 : side.keyOf(scan.sourceOf(block.file()), rule);
      String question = data.question("classes") + column + (side == null ? "" : side.id() + key);
      BlockNotes<BlockClasses> kept =
          notes.computeIfAbsent(question, _ -> new BlockNotes<>(question, BlockClasses::of));
      Supplier<BlockClasses> reader =
          () ->
              kept.of(
                  block,
                  () ->
                      BlockClasses.read(
                          scan.table(),
                          block,
                          column,
                          record -> side == null || side.keeps(key, record)));
      readers.add(reader);
      tasks.add(
          new Ranks.Task(
              new Finding("counts of " + question + block.index(), List.of(block.file())),
              () -> reader.get().counts()));
    }
    return new ClassCensus(scan, column, blocks, readers, ranks.results(tasks));
  }
}
