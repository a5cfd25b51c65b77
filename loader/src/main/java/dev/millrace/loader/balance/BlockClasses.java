package dev.millrace.loader.balance;

import dev.millrace.format.BadRows;
import dev.millrace.format.Block;
import dev.millrace.format.BlockReader;
import dev.millrace.format.Table;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import dev.millrace.tensor.IntTensor;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;

/// The class of each row of a block.
///
/// @param names the classes that it has
/// @param codes for each row, the place of its class among those, or one of the constants
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record BlockClasses(List<String> names, int[] codes) {
  /// The row is on the other side of a split.
  static final int LEFT_OUT = -1;

  /// The row cannot be read.
  static final int BAD = -2;

  private static final int ROWS_AT_ONCE = 4096;

  /// Reads a block, and returns what [#of] takes.
  ///
  /// @param keeps says whether the row with a record number is on the wanted side
  static List<?> read(Table table, Block block, Field column, LongPredicate keeps) {
    var names = new LinkedHashMap<String, Integer>();
    IntStream.Builder codes = IntStream.builder();
    try (BlockReader reader =
        table.read(block, new Schema(List.of(column.orNulls(Nulls.SOME))), 0)) {
      for (long first = 0, count = 1; count > 0; first += count) {
        RecordBatch rows = null;
        try {
          rows = reader.next(ROWS_AT_ONCE);
          count = rows == null ? 0 : rows.rows();
        } catch (BadRows bad) {
          count = bad.count();
        }
        long[] numbers = reader.recordNumbers();
        for (int row = 0; row < count; row++) {
          codes.add(
              !keeps.test(numbers == null ? block.firstRecord() + first + row : numbers[row])
                  ? LEFT_OUT
                  : rows == null
                      ? BAD
                      : names.computeIfAbsent(
                          Quota.classOf(rows.column(0), row, column), _ -> names.size()));
        }
        Quota.requireFew(names.size(), column);
      }
    }
    return List.of(List.copyOf(names.keySet()), IntTensor.wrap(codes.build().toArray()));
  }

  static BlockClasses of(List<?> answer) {
    return new BlockClasses(
        ((List<?>) answer.getFirst()).stream().map(String.class::cast).toList(),
        ((IntTensor) answer.getLast()).toArray());
  }

  /// Returns the names, the rows of each, and the number of bad rows.
  List<?> counts() {
    var rows = new long[names.size()];
    IntStream.of(codes).filter(code -> code >= 0).forEach(code -> rows[code]++);
    return List.of(
        names, LongTensor.wrap(rows), IntStream.of(codes).filter(code -> code == BAD).count());
  }
}
