package dev.millrace.loader.tokens;

import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.random.Keys;
import dev.millrace.engine.random.Permutation;
import dev.millrace.format.Block;
import dev.millrace.format.NumberedTable;
import dev.millrace.format.table.BlockScan;
import dev.millrace.format.table.RowNumbers;
import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/// The slabs of a table that is read by number. Each is a uniform draw from all the documents, so
/// the shuffle is global.
final class DrawnSlabs implements Slabs {
  private final DocumentColumns columns;
  private final RowNumbers numbers;
  private final Permutation order;
  private final long bytes;
  private final int count;

  DrawnSlabs(DocumentColumns columns, BlockScan scan, long slabBytes) {
    this.columns = columns;
    this.numbers = new RowNumbers(scan);
    this.order =
        new Permutation(Math.max(1, numbers.cardinality()), Keys.of(numbers.cardinality()));
    this.bytes = scan.blocks().stream().mapToLong(Block::bytes).sum();
    this.count = Slabs.countFor(bytes, slabBytes);
  }

  @Override
  public String id() {
    return "drawn(" + count + ")";
  }

  @Override
  public int units() {
    return count;
  }

  @Override
  public long slabBytes() {
    return Math.max(1, bytes / count);
  }

  @Override
  public List<DataFile> filesOf(int unit) {
    return numbers.files();
  }

  @Override
  public String idOf(int unit) {
    return unit + " of " + id();
  }

  private long borderOf(int unit) {
    return numbers.cardinality() / count * unit + numbers.cardinality() % count * unit / count;
  }

  private List<RowNumbers.OfBlock> rowsOf(int unit) {
    return numbers.byBlock(
        LongStream.range(borderOf(unit), borderOf(unit + 1)).map(order::at).sorted().toArray());
  }

  private NumberedTable table() {
    return (NumberedTable) numbers.scan().table();
  }

  @Override
  public Reader open(int unit) {
    return _ -> {
      var documents = new Documents(columns);
      for (RowNumbers.OfBlock some : rowsOf(unit)) {
        Source source = numbers.scan().sourceOf(some.block().file());
        documents.add(
            table().take(some.block(), columns.stored, some.rows()),
            row -> source.origin(some.block().firstRecord() + some.rows()[row], 0));
      }
      return documents;
    };
  }

  @Override
  public Optional<Lengths> stated(int unit) {
    if (!columns.isPlain()) {
      return Optional.empty();
    }
    List<Optional<int[]>> each =
        rowsOf(unit).stream()
            .map(some ->
                table().lengths(some.block(), columns.stored.names().getFirst(), some.rows()))
            .toList();
    return each.stream().anyMatch(Optional::isEmpty)
        ? Optional.empty()
        : Optional.of(
            new Lengths(
                each.stream()
                    .flatMapToInt(lengths -> IntStream.of(lengths.orElseThrow()))
                    .toArray(),
                null,
                true));
  }
}
