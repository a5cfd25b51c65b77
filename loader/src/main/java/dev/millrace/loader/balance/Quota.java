package dev.millrace.loader.balance;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.engine.random.Keys;
import dev.millrace.error.DataException;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.Field;
import java.math.BigInteger;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/// Spreads a class's share of an epoch over its rows, as evenly as can be. Each epoch has another
/// offset, so that the rows take turns.
///
/// @param rows how many the class has
/// @param draws how many it gives
record Quota(long rows, long draws, long offset) {
  static final int MOST_CLASSES = 100_000;

  /// Returns each class's quota in an epoch that has as many rows as the classes together.
  static List<Quota> of(long[] rows, long key) {
    long all = LongStream.of(rows).sum();
    return IntStream.range(0, rows.length)
        .mapToObj(each ->
            new Quota(
                rows[each],
                (all + each) / rows.length,
                Math.floorMod(Keys.mix(key, each), rows[each])))
        .toList();
  }

  /// Returns how many draws the rows before one have together.
  long before(long row) {
    return Math.multiplyHigh(row, draws) == 0 && (row * draws) >>> (Long.SIZE - 2) == 0
        ? (row * draws + offset) / rows
        : BigInteger.valueOf(row)
            .multiply(BigInteger.valueOf(draws))
            .add(BigInteger.valueOf(offset))
            .divide(BigInteger.valueOf(rows))
            .longValue();
  }

  static Field requireClasses(Field column) {
    if (column.type().kind().isNested()) {
      throw new IllegalArgumentException(
          "balance takes a column of single values, but '"
              + column.name()
              + "' is "
              + column.type());
    }
    return column;
  }

  /// Returns the class of a row, as text.
  static String classOf(Column values, int row, Field column) {
    Object value = values.get(row);
    if (value == null) {
      throw new DataException(
          "'"
              + column.name()
              + "' is missing in some rows, so they have no class to balance; leave them out with the filter ('"
              + column.name()
              + "', 'not in', [None])");
    }
    return value instanceof byte[] bytes ? new String(bytes, ISO_8859_1) : value.toString();
  }

  static void requireFew(int classes, Field column) {
    if (classes > MOST_CLASSES) {
      throw new DataException(
          "'"
              + column.name()
              + "' has over "
              + MOST_CLASSES
              + " values, which is the limit for balance");
    }
  }
}
