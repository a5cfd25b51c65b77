package dev.millrace.convert;

import dev.millrace.error.DataException;
import dev.millrace.tensor.DoubleTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tfrecord.Examples;
import java.util.Set;

/// Serialises rows as `Example`s, which hold no float64.
public final class RowExamples {
  private RowExamples() {}

  /// Returns `row` as an `Example`, and adds to `rounded` the names of the features that lost
  /// digits as float32.
  public static byte[] toBytes(Row row, Set<String> rounded) {
    Row narrow = row;
    for (String name : row.names()) {
      if (row.find(name).orElse(null) instanceof DoubleTensor numbers) {
        for (double number : numbers.toArray()) {
          check(name, number, rounded);
        }
        narrow = narrow.with(name, numbers.toFloats());
      }
    }
    return Examples.toBytes(narrow);
  }

  private static void check(String name, double number, Set<String> rounded) {
    float narrow = (float) number;
    if (Float.isInfinite(narrow) && Double.isFinite(number)) {
      throw new DataException(
          number
              + " in the column '"
              + name
              + "' is too large for an Example's float32; keep it with --type "
              + name
              + "=text");
    }
    if (!rounded.contains(name) && Double.parseDouble(Float.toString(narrow)) != number) {
      rounded.add(name);
    }
  }
}
