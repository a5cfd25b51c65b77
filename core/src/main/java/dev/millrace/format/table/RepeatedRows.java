package dev.millrace.format.table;

import static java.util.Objects.requireNonNull;

import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.ChosenRows;
import dev.millrace.format.Table;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Schema;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.Supplier;

/// A table that gives each row of another so many times, which may be none.
public final class RepeatedRows implements Table {
  /// Where the rows of a block come from.
  ///
  /// @param checked the columns in which a bad value fails a row, though they may not be wanted
  /// @param times says how often each stored row is given
  public record Repeats(Block stored, List<Field> checked, Supplier<int[]> times) {}

  private final Table stored;
  private final SequencedMap<Block, Repeats> blocks;
  private final SoftCache<Block, int[]> times = new SoftCache<>();

  public RepeatedRows(Table stored, SequencedMap<Block, Repeats> blocks) {
    this.stored = stored;
    this.blocks = blocks;
  }

  @Override
  public Schema schema() {
    return stored.schema();
  }

  @Override
  public List<Block> blocks(Schema columns) {
    return List.copyOf(blocks.keySet());
  }

  @Override
  public BlockReader read(Block block, Schema columns, long firstRow) {
    Repeats repeats = requireNonNull(blocks.get(block));
    int[] each = times.get(block, repeats.times);
    return new ChosenRows(
        repeats.stored,
        ChosenRows.opener(stored, repeats.stored, columns, repeats.checked),
        each.length,
        row -> each[row],
        firstRow);
  }

  @Override
  public boolean countsLines() {
    return stored.countsLines();
  }
}
