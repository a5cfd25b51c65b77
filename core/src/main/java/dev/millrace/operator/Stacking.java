package dev.millrace.operator;

import dev.millrace.columns.Columns;
import dev.millrace.columns.Raw;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Failures;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.Row;
import java.util.ArrayList;

/// Makes a batch of consecutive elements.
public final class Stacking {
  private Stacking() {}

  /// Stacks `count` elements of `chunk` if they are rows and `dense`, and else lists them.
  @SuppressWarnings("unchecked") // T is Row where the elements are rows.
  public static <T> Batch<T> stack(
      Chunk<T> chunk, int from, int count, boolean dense, String stage) {
    if (!(dense && chunk.raw(from) instanceof Row first)) {
      var elements = new ArrayList<T>(count);
      for (int i = 0; i < count; i++) {
        elements.add(chunk.get(from + i));
      }
      return Batch.of(elements);
    }
    chunk.touch(from, count);
    int i = 0;
    try {
      Feature<?>[] schema = Columns.schemaOf(first);
      Columns columns =
          Raw.lazyValues(first) != null
              ? Columns.packingStrings(schema, count)
              : new Columns(schema, count);
      for (; i < count; i++) {
        columns.put(i, (Row) chunk.raw(from + i));
      }
      return (Batch<T>) columns.toBatch();
    } catch (RuntimeException e) {
      throw Failures.locate(e, chunk.origin(from + i), stage);
    }
  }
}
