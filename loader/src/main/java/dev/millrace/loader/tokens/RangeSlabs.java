package dev.millrace.loader.tokens;

import dev.millrace.engine.chunk.Source;
import dev.millrace.error.Origin;
import dev.millrace.error.StorageException;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.index.IndexFolder;
import dev.millrace.format.table.BlockScan;
import dev.millrace.format.table.RecordTable;
import dev.millrace.loader.counts.CountedBlock;
import dev.millrace.loader.counts.Search;
import dev.millrace.storage.DataFile;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/// The slabs of blocks that can be entered anywhere. The blocks lie end to end, and are cut into
/// equal pieces. For a shuffle, a slab takes its pieces from all over the source, so that even
/// sorted documents are mixed.
final class RangeSlabs implements Slabs {
  private static final long LEAST_PIECE_BYTES = 32 << 10;
  private static final long MOST_PIECE_BYTES = 4 << 20;

  /// Tokenising takes so much longer than reading that a local piece of text may be this many times
  /// smaller than what is read in vain to reach it.
  private static final int TEXT_ADVANTAGE = 8;

  private static final int ROWS_AT_ONCE = 4096;

  /// The bytes of a block from `from` to before `to`.
  private record Range(int block, long from, long to) {}

  private final DocumentColumns columns;
  private final BlockScan scan;
  private final Function<DataFile, LongPredicate> sides;

  /// Null for lines, which are found by their offsets.
  private final @Nullable List<CountedBlock> counted;

  private final List<Block> blocks;
  private final long[] starts;
  private final int count;
  private final int piecesInSlab;

  /// Takes the counts of the blocks, or null if they are files of lines.
  RangeSlabs(
      DocumentColumns columns,
      BlockScan scan,
      @Nullable List<CountedBlock> counted,
      Function<DataFile, LongPredicate> sides,
      boolean shuffles,
      long slabBytes) {
    this.columns = columns;
    this.scan = scan;
    this.sides = sides;
    this.counted = counted;
    this.blocks =
        counted == null ? scan.blocks() : counted.stream().map(CountedBlock::block).toList();
    this.starts = new long[blocks.size() + 1];
    double inVain = 0;
    for (int i = 0; i < blocks.size(); i++) {
      Block.Costs costs = blocks.get(i).costs();
      long size = Math.max(1, costs.decodedBytes());
      starts[i + 1] = starts[i] + size;
      inVain +=
          size
              * ((double) size
                  * Math.min(costs.seekBytes(), costs.storedBytes())
                  / Math.max(1, costs.storedBytes()));
    }
    boolean isLocal = !scan.files().getFirst().isRemote();
    long worthwhile =
        isLocal && counted == null
            ? 0
            : (long) (2 * inVain / Math.max(1, bytes()))
                / (isLocal && columns.isText() ? TEXT_ADVANTAGE : 1);
    long piece =
        Math.clamp(
            worthwhile,
            LEAST_PIECE_BYTES * slabBytes / USUAL_BYTES + 1,
            MOST_PIECE_BYTES * slabBytes / USUAL_BYTES + 1);
    this.count = Slabs.countFor(bytes(), Math.max(slabBytes, piece));
    this.piecesInSlab = shuffles && count > 1 ? Math.clamp(slabBytes() / piece, 1, 64) : 1;
  }

  private long bytes() {
    return starts[blocks.size()];
  }

  @Override
  public String id() {
    return (counted == null ? "lines(" : "rows(") + count + ", " + piecesInSlab + ")";
  }

  @Override
  public int units() {
    return count;
  }

  @Override
  public long slabBytes() {
    return Math.max(1, bytes() / count);
  }

  /// Returns `value * part / parts`, which may not fit a long on the way.
  private static long partOf(long value, long part, long parts) {
    return BigInteger.valueOf(value)
        .multiply(BigInteger.valueOf(part))
        .divide(BigInteger.valueOf(parts))
        .longValueExact();
  }

  private List<Range> rangesOf(int unit) {
    var ranges = new ArrayList<Range>();
    long pieces = (long) count * piecesInSlab;
    for (long piece = unit; piece < pieces; piece += count) {
      long from = partOf(bytes(), piece, pieces);
      long to = partOf(bytes(), piece + 1, pieces);
      for (int block = (int) Search.first(blocks.size(), each -> starts[(int) each + 1] > from);
          from < to && starts[block] < to;
          block++) {
        ranges.add(
            new Range(
                block,
                Math.max(0, from - starts[block]),
                Math.min(to, starts[block + 1]) - starts[block]));
      }
    }
    return ranges;
  }

  @Override
  public List<DataFile> filesOf(int unit) {
    return rangesOf(unit).stream().map(range -> blocks.get(range.block).file()).distinct().toList();
  }

  @Override
  public String idOf(int unit) {
    return (counted == null)
        + rangesOf(unit).stream()
            .map(range -> List.of(blocks.get(range.block).index(), range.from, range.to))
            .toList()
            .toString();
  }

  @Override
  public Reader open(int unit) {
    return _ -> {
      var documents = new Documents(columns);
      for (Range range : rangesOf(unit)) {
        if (counted == null) {
          addLines(range, documents);
        } else {
          addRows(range, counted.get(range.block), documents);
        }
      }
      return documents;
    };
  }

  private void addRows(Range range, CountedBlock whole, Documents documents) {
    Block block = whole.block();
    long rows = whole.stored()[whole.stored().length - 1];
    long size = starts[range.block + 1] - starts[range.block];
    long row = partOf(rows, range.from, size);
    long end = partOf(rows, range.to, size);
    if (row == end) {
      return;
    }
    Source source = scan.sourceOf(block.file());
    LongPredicate keeps = sides.apply(block.file());
    try (BlockReader reader = scan.table().read(block, columns.stored, row)) {
      while (row < end) {
        long passed =
            documents.addFrom(
                reader,
                end - row,
                block.firstRecord() + row,
                keeps,
                number -> source.origin(number, 0));
        if (passed == 0) {
          throw new StorageException(
              block.file().path(),
              "it has fewer rows than were counted; delete the indexes in " + IndexFolder.local(),
              null);
        }
        row += passed;
      }
    }
  }

  /// A line's true number takes the file's index, so it is found only when it is asked for.
  private void addLines(Range range, Documents documents) {
    var table = (RecordTable<?>) scan.table();
    DataFile file = blocks.get(range.block).file();
    var first = new AtomicLong(Long.MAX_VALUE);
    LongPredicate notesFirst = line -> first.accumulateAndGet(line, Math::min) <= line;
    LongFunction<Origin> origins =
        line ->
            Origin.ofLine(
                file.path(),
                range.from == 0
                    ? line
                    : table.firstLineFrom(file, range.from) + line - first.get());
    try (BlockReader reader = table.readLines(file, columns.stored, range.from, range.to)) {
      for (long passed = 1; passed > 0; ) {
        passed = documents.addFrom(reader, ROWS_AT_ONCE, 0, notesFirst, origins);
      }
    }
  }
}
