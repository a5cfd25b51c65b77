package dev.millrace.loader.counts;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.plan.SplitRule;
import dev.millrace.format.Block;
import dev.millrace.format.index.Finding;
import dev.millrace.format.table.BlockScan;
import dev.millrace.format.table.DataSource;
import dev.millrace.operator.split.Side;
import dev.millrace.storage.DataFile;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Counts the rows of blocks. Footers give some counts. The others are found by reading, and are
/// kept as [Finding]s.
public final class Counts {
  /// Files are counted in at most about so many groups, each of which has a finding of its own.
  private static final int MOST_GROUPS = 1024;

  private static final long LEAST_GROUP_BYTES = 1 << 20;

  /// About so many places are noted in all the blocks together.
  private static final int ALL_PIECES = 1 << 20;

  private static final int MOST_PIECES = 4096;
  private static final int FEWEST_PIECES = 8;

  private Counts() {}

  /// Returns the blocks that have any rows on `side`, which is null for all rows.
  public static List<CountedBlock> of(
      DataSource data, BlockScan scan, @Nullable Side side, SplitRule rule, Ranks ranks) {
    List<Block> blocks = scan.blocks();
    if (side == null && blocks.stream().allMatch(block -> block.rows() != Block.UNKNOWN)) {
      return blocks.stream().filter(block -> block.rows() > 0).map(CountedBlock::of).toList();
    }
    int pieces = Math.clamp(ALL_PIECES / Math.max(1, blocks.size()), FEWEST_PIECES, MOST_PIECES);
    List<Ranks.Task> tasks =
        groupsOf(blocks).stream()
            .map(group -> {
              List<DataFile> files = group.stream().map(Block::file).distinct().toList();
              var keys = new LinkedHashMap<DataFile, Long>();
              files.forEach(
                  file -> keys.put(file, side == null ? 0 : side.keyOf(scan.sourceOf(file), rule)));
              return new Ranks.Task(
                  new Finding(
                      data.question("rows")
                          + List.of(pieces, side == null ? "" : side.id() + keys.values()),
                      files),
                  () ->
                      group.stream()
                          .map(block -> {
                            long key = requireNonNull(keys.get(block.file()));
                            return CountedBlock.count(
                                scan.table(),
                                block,
                                record -> side == null || side.keeps(key, record),
                                pieces,
                                ranks.checkOpen());
                          })
                          .toList());
            })
            .toList();
    Iterator<?> counts = ranks.results(tasks).stream().flatMap(List::stream).iterator();
    return blocks.stream()
        .map(block -> CountedBlock.fromList(block, counts.next()))
        .filter(counted -> counted.rows() > 0)
        .toList();
  }

  /// Returns runs of neighbouring blocks, which end where files do.
  private static List<List<Block>> groupsOf(List<Block> blocks) {
    long wanted =
        Math.max(
            LEAST_GROUP_BYTES,
            blocks.stream().map(Block::file).distinct().mapToLong(file -> file.stat().size()).sum()
                / MOST_GROUPS);
    var groups = new ArrayList<List<Block>>();
    long bytes = wanted;
    for (Block block : blocks) {
      boolean newFile = groups.isEmpty() || !groups.getLast().getLast().file().equals(block.file());
      if (newFile && bytes >= wanted) {
        groups.add(new ArrayList<>());
        bytes = 0;
      }
      groups.getLast().add(block);
      bytes += newFile ? block.file().stat().size() : 0;
    }
    if (groups.size() > 1
        && bytes < LEAST_GROUP_BYTES) { // Nothing would be kept of so small a group.
      List<Block> last = groups.removeLast();
      groups.getLast().addAll(last);
    }
    return groups;
  }
}
