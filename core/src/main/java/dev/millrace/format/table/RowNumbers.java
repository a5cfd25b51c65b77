package dev.millrace.format.table;

import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.FileVersions;
import dev.millrace.engine.plan.NumberedPlan;
import dev.millrace.engine.random.Keys;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.format.Block;
import dev.millrace.format.NumberedTable;
import dev.millrace.operator.ParserStep;
import dev.millrace.operator.Step;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/// The numbers of a [NumberedTable]'s rows, counted through all its blocks. They can be reordered
/// and divided before any row is read.
public record RowNumbers(BlockScan scan) implements NumberedPlan<Long> {
  /// Some rows of one block, counted from its first.
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record OfBlock(Block block, long[] rows) {}

  @Override
  public String id() {
    return scan.stage() + " by number";
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.FROM_FILES, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public long cardinality() {
    return scan.rows();
  }

  @Override
  public List<DataFile> files() {
    return scan.files();
  }

  @Override
  public Optional<String> fingerprint() {
    return FileVersions.of(files());
  }

  @Override
  public Maker<Long> maker(Context context) {
    List<Source> sources = files().stream().map(scan::sourceOf).toList();
    return (number, out) -> {
      BlockScan.Placed placed = scan.placed.get(scan.blockOf(number));
      long record = placed.block().firstRecord() + number - placed.first();
      out.add(
          number,
          sources.get(placed.file()),
          record,
          0,
          Keys.mix(Keys.mix(context.key(), placed.file()), record));
    };
  }

  /// Takes numbers in rising order.
  public List<OfBlock> byBlock(long[] numbers) {
    var groups = new ArrayList<OfBlock>();
    for (int from = 0, to = 0; from < numbers.length; from = to) {
      BlockScan.Placed placed = scan.placed.get(scan.blockOf(numbers[from]));
      while (to < numbers.length && numbers[to] < placed.end()) {
        to++;
      }
      groups.add(
          new OfBlock(
              placed.block(),
              Arrays.stream(numbers, from, to).map(number -> number - placed.first()).toArray()));
    }
    return groups;
  }

  /// Returns the step that reads the rows of some numbers.
  public Step<Long, Row> step(UnaryOperator<RecordBatch> finish) {
    return new ParserStep<>() {
      @Override
      public String id() {
        return scan.stage();
      }

      @Override
      public RecordBatch parse(List<? extends Long> numbers) {
        return finish.apply(take(numbers));
      }
    };
  }

  private RecordBatch take(List<? extends Long> numbers) {
    long[] rising = numbers.stream().mapToLong(Long::longValue).sorted().toArray();
    RecordBatch stored =
        RecordBatch.concatenate(
            byBlock(rising).stream()
                .map(some ->
                    ((NumberedTable) scan.table()).take(some.block, scan.columns(), some.rows))
                .toList());
    return RecordBatch.gather(
        List.of(stored),
        new int[rising.length],
        numbers.stream().mapToInt(number -> Arrays.binarySearch(rising, number)).toArray());
  }
}
