package dev.millrace.loader.balance;

import dev.millrace.format.Block;
import dev.millrace.format.table.BlockScan;
import dev.millrace.format.table.RepeatedRows;
import dev.millrace.loader.counts.CountedBlock;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.LongTensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/// How many rows of each class every block has, from which the rows of any pass follow.
public final class ClassCensus {
  /// The rows of one pass.
  public record Pass(BlockScan scan, List<CountedBlock> blocks) {}

  /// For each of a block's own classes: its number among all, its rows in the blocks before, and
  /// its rows here.
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Counted(
      CountedBlock stored,
      Supplier<BlockClasses> reader,
      int[] classes,
      long[] before,
      long[] rows,
      long badRows) {}

  private final BlockScan scan;
  private final Field column;
  private final List<Counted> blocks = new ArrayList<>();
  private final long[] totals;

  /// Takes each block's [BlockClasses#counts].
  ClassCensus(
      BlockScan scan,
      Field column,
      List<CountedBlock> stored,
      List<Supplier<BlockClasses>> readers,
      List<List<?>> counts) {
    this.scan = scan;
    this.column = column;
    List<String> names =
        counts.stream()
            .flatMap(block -> ((List<?>) block.getFirst()).stream())
            .map(String.class::cast)
            .distinct()
            .sorted()
            .toList();
    Quota.requireFew(names.size(), column);
    this.totals = new long[names.size()];
    for (int b = 0; b < stored.size(); b++) {
      int[] classes =
          ((List<?>) counts.get(b).get(0))
              .stream().mapToInt(name -> Collections.binarySearch(names, (String) name)).toArray();
      long[] rows = ((LongTensor) counts.get(b).get(1)).toArray();
      var before = new long[classes.length];
      for (int own = 0; own < classes.length; own++) {
        before[own] = totals[classes[own]];
        totals[classes[own]] += rows[own];
      }
      blocks.add(
          new Counted(
              stored.get(b), readers.get(b), classes, before, rows, (Long) counts.get(b).get(2)));
    }
  }

  /// Returns the pass with a random key. A bad row comes once, so that it fails in its place.
  public Pass pass(long key) {
    List<Quota> quotas = Quota.of(totals, key);
    var drawn = new LinkedHashMap<Block, RepeatedRows.Repeats>();
    for (Counted counted : blocks) {
      long rows =
          counted.badRows
              + IntStream.range(0, counted.classes.length)
                  .mapToLong(own -> {
                    Quota quota = quotas.get(counted.classes[own]);
                    return quota.before(counted.before[own] + counted.rows[own])
                        - quota.before(counted.before[own]);
                  })
                  .sum();
      Block block = counted.stored.block();
      Block.Costs costs = block.costs();
      if (rows > 0) {
        drawn.put(
            new Block(
                block.file(),
                block.index(),
                block.firstRecord(),
                rows,
                block.bytes(),
                new Block.Costs(
                    costs.storedBytes(),
                    counted.stored.size() / counted.stored.rows() * rows,
                    costs.seekBytes(),
                    costs.readerBytes(),
                    costs.byColumn())),
            new RepeatedRows.Repeats(
                block,
                counted.badRows > 0 ? List.of(column) : List.of(),
                () -> timesOf(counted, quotas)));
      }
    }
    List<Block> own = List.copyOf(drawn.keySet());
    return new Pass(
        new BlockScan(
            new RepeatedRows(scan.table(), drawn), scan.columns(), scan.stage(), scan.files(), own),
        own.stream().map(CountedBlock::of).toList());
  }

  private static int[] timesOf(Counted counted, List<Quota> quotas) {
    long[] next = counted.before.clone();
    int[] codes = counted.reader.get().codes();
    var each = new int[codes.length];
    for (int row = 0; row < codes.length; row++) {
      if (codes[row] < 0) {
        each[row] = codes[row] == BlockClasses.BAD ? 1 : 0;
      } else {
        Quota quota = quotas.get(counted.classes[codes[row]]);
        long ordinal = next[codes[row]]++;
        each[row] = Math.toIntExact(quota.before(ordinal + 1) - quota.before(ordinal));
      }
    }
    return each;
  }
}
