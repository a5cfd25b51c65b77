package dev.millrace.format.table;

import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.ChosenRows;
import dev.millrace.format.Filter;
import dev.millrace.format.Table;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.DType;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/// The rows of another table that pass a filter. Blocks that their statistics rule out are never
/// read.
final class FilteredTable implements Table {
  private static final int ROWS_AT_ONCE = 4096;

  /// Which of a block's rows pass. A row that cannot be judged does, so that it fails in its place.
  private record Mask(BitSet passing, int rows, boolean hasBadRows) {
    static Mask of(List<?> answer) {
      return new Mask(
          BitSet.valueOf(((LongTensor) answer.get(0)).toArray()),
          (Integer) answer.get(1),
          (Integer) answer.get(2) > 0);
    }
  }

  private final Table all;
  private final Schema judged;
  private final Filter filter;
  private final BlockNotes<Mask> masks;

  /// The stored block of each that has only some of its rows.
  private final Map<Block, Block> stored = new ConcurrentHashMap<>();

  /// Takes the data with all its rows.
  FilteredTable(DataSource data) {
    this.all = data.table();
    Filter given = data.fileSet().filter();
    this.judged =
        new Schema(
            given.columns().stream()
                .map(data::column)
                .map(column -> asStated(column, data))
                .toList());
    this.filter = given.on(judged);
    this.masks = new BlockNotes<>(data.question("passing rows") + judged, Mask::of);
  }

  private static Field asStated(Field column, DataSource data) {
    DType stated = data.settings().statedTypes().get(column.name());
    Field typed =
        stated != null && data.table() instanceof RecordTable<?>
            ? column.withType(ColumnType.of(stated))
            : column;
    return typed.orNulls(Nulls.SOME);
  }

  @Override
  public Schema schema() {
    return all.schema();
  }

  @Override
  public List<Block> blocks(Schema columns) {
    var blocks = new ArrayList<Block>();
    for (Block block : all.blocks(columns)) {
      Filter.Verdict verdict = filter.judge(column -> all.range(block, column));
      if (verdict == Filter.Verdict.SOME) {
        stored.put(block.withRows(Block.UNKNOWN), block);
        blocks.add(block.withRows(Block.UNKNOWN));
      } else if (verdict == Filter.Verdict.ALL) {
        blocks.add(block);
      }
    }
    return blocks;
  }

  @Override
  public BlockReader read(Block block, Schema columns, long firstRow) {
    Block whole = stored.get(block);
    if (whole == null) {
      return all.read(block, columns, firstRow);
    }
    Mask mask = masks.of(whole, () -> judge(whole));
    return new ChosenRows(
        whole,
        ChosenRows.opener(all, whole, columns, mask.hasBadRows ? judged.fields() : List.of()),
        mask.rows,
        row -> mask.passing.get(row) ? 1 : 0,
        firstRow);
  }

  private List<?> judge(Block block) {
    var passing = new BitSet();
    int rows = 0;
    int bad = 0;
    try (BlockReader reader = all.read(block, judged, 0)) {
      while (true) {
        try {
          RecordBatch batch = reader.next(ROWS_AT_ONCE);
          if (batch == null) {
            return List.of(LongTensor.wrap(passing.toLongArray()), rows, bad);
          }
          int first = rows;
          filter.passing(batch).stream().forEach(row -> passing.set(first + row));
          rows = Math.addExact(rows, batch.rows());
        } catch (BadRows e) {
          int first = rows;
          rows = Math.toIntExact(rows + e.count());
          passing.set(first, rows);
          bad++;
        }
      }
    }
  }

  @Override
  public Optional<Field> find(String name) {
    return all.find(name);
  }

  @Override
  public boolean mayHaveAnyOf(DataFile file, List<String> columns) {
    return all.mayHaveAnyOf(file, columns);
  }

  @Override
  public List<DataFile> files() {
    return all.files();
  }

  @Override
  public boolean countsLines() {
    return all.countsLines();
  }

  @Override
  public List<String> classes() {
    return all.classes();
  }
}
