package dev.millrace.format;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.StorageException;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Gives each row of a block so many times, which may be none. The rows keep their record numbers.
public final class ChosenRows implements BlockReader {
  /// So many rows are read at least, however few of them are chosen.
  private static final int LEAST_READ = 256;

  /// The reader is opened again behind a gap of this many rows, if it can seek.
  private static final int WIDE_GAP = 1 << 16;

  private final Block block;
  private final LongFunction<BlockReader> opener;
  private final int rows;
  private final IntUnaryOperator times;
  private @Nullable BlockReader reader;

  // The stored rows that were read last, from `first` to before `end`. They are either good or bad.
  private int first;
  private int end;
  private @Nullable RecordBatch good;
  private @Nullable BadRows bad;
  private long @Nullable [] storedNumbers;
  private double rowBytes;

  // The next row to give, and how often it has been given.
  private int row;
  private int given;

  private long[] numbers = {};
  private double bytes;

  /// Opens the chosen rows from the one that has `firstRow` of them before it.
  ///
  /// @param opener opens the stored rows of `block` at one of them
  /// @param rows how many of them there are
  /// @param times says how often each is given
  public ChosenRows(
      Block block,
      LongFunction<BlockReader> opener,
      int rows,
      IntUnaryOperator times,
      long firstRow) {
    this.block = block;
    this.opener = opener;
    this.rows = rows;
    this.times = times;
    long left = firstRow;
    for (; left > 0 && row < rows && left >= times.applyAsInt(row); row++) {
      left -= times.applyAsInt(row);
    }
    this.given = (int) left;
  }

  /// Returns what opens `columns` of a block, and fails at the rows in which one of `checked` is
  /// bad too.
  public static LongFunction<BlockReader> opener(
      Table table, Block block, Schema columns, List<Field> checked) {
    List<Field> more = checked.stream().filter(field -> columns.indexOf(field.name()) < 0).toList();
    if (more.isEmpty()) {
      return row -> table.read(block, columns, row);
    }
    var all = new Schema(Stream.concat(columns.fields().stream(), more.stream()).toList());
    int[] own = IntStream.range(0, columns.fields().size()).toArray();
    return row -> {
      BlockReader wide = table.read(block, all, row);
      return new BlockReader() {
        @Override
        public @Nullable RecordBatch next(int most) throws BadRows {
          RecordBatch batch = wide.next(most);
          return batch == null ? null : batch.select(own);
        }

        @Override
        public long @Nullable [] recordNumbers() {
          return wide.recordNumbers();
        }

        @Override
        public void close() {
          wide.close();
        }
      };
    };
  }

  @Override
  public @Nullable RecordBatch next(int most) throws BadRows {
    return next(most, false);
  }

  @Override
  public @Nullable RecordBatch nextCoded(int most) throws BadRows {
    return next(most, true);
  }

  private @Nullable RecordBatch next(int most, boolean coded) throws BadRows {
    for (; row < rows && given >= times.applyAsInt(row); row++) {
      given = 0;
    }
    if (row == rows) {
      return null;
    }
    while (row >= end) {
      read(most, coded);
    }
    int[] picks = pick(most);
    numbers = new long[picks.length];
    long[] stored = storedNumbers;
    Arrays.setAll(
        numbers, i -> stored != null ? stored[picks[i]] : block.firstRecord() + first + picks[i]);
    bytes += rowBytes * picks.length;
    if (good == null) {
      throw requireNonNull(bad).withCount(picks.length);
    }
    boolean isWhole =
        picks.length == good.rows()
            && IntStream.range(0, picks.length).allMatch(i -> picks[i] == i);
    return isWhole ? good : RecordBatch.gather(List.of(good), new int[picks.length], picks);
  }

  private int[] pick(int most) {
    IntStream.Builder picks = IntStream.builder();
    for (int count = 0; count < most && row < end; ) {
      if (given < times.applyAsInt(row)) {
        picks.add(row - first);
        given++;
        count++;
      } else {
        row++;
        given = 0;
      }
    }
    return picks.build().toArray();
  }

  private void read(int most, boolean coded) {
    if (reader == null || (row - end > WIDE_GAP && block.costs().canSeek())) {
      close();
      reader = opener.apply(row);
      end = row;
    }
    BlockReader open = reader;
    long before = open.bytesRead();
    // Where rows are large, a few are asked for at a time.
    int count = Math.max(most, Math.min(LEAST_READ, row - end + 1));
    first = end;
    try {
      good = coded ? open.nextCoded(count) : open.next(count);
      if (good == null) {
        throw new StorageException(
            block.file().path(), "it has fewer rows than were counted", null);
      }
      end += good.rows();
    } catch (BadRows e) {
      good = null;
      bad = e;
      end += (int) e.count();
    }
    storedNumbers = open.recordNumbers();
    rowBytes =
        open.bytesRead() > before
            ? (double) (open.bytesRead() - before) / (end - first)
            : (double) block.costs().decodedBytes() / rows;
  }

  @Override
  public long[] recordNumbers() {
    return numbers;
  }

  @Override
  public long bytesRead() {
    return (long) bytes;
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
    }
  }
}
