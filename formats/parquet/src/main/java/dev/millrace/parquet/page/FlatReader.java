package dev.millrace.parquet.page;

import java.io.IOException;

/// Reads a column that has one value or one null in each row.
final class FlatReader extends ColumnReader {
  FlatReader(ChunkAccess chunk) {
    super(chunk);
  }

  @Override
  ColumnValues next(int count) throws IOException {
    int[] slots = null;
    int values = 0;
    for (int done = 0; done < count; ) {
      if (!hasLevels()) {
        requirePage(row);
      }
      DataPage page = page();
      int some = Math.min(count - done, page.left);
      int present = some;
      if (page.definitions != null && !page.definitions.skipIfAll(leaf.maxDefinition(), some)) {
        slots = slots != null ? slots : firstSlots(count, done);
        page.definitions.read(slots, done, some);
        present = toSlots(slots, done, done + some, values) - values;
      } else if (slots != null) {
        for (int i = 0; i < some; i++) {
          slots[done + i] = values + i;
        }
      }
      addValues(present);
      values += present;
      done += some;
      page.left -= some;
      row += some;
    }
    return new ColumnValues(takeValues(), values == count ? null : slots, null, null);
  }

  private static int[] firstSlots(int count, int done) {
    var slots = new int[count];
    for (int i = 0; i < done; i++) {
      slots[i] = i;
    }
    return slots;
  }

  /// Turns definition levels into slots, and returns the next slot. It has no branch, since nulls
  /// come at random.
  private int toSlots(int[] levels, int from, int to, int firstSlot) {
    int defined = leaf.maxDefinition();
    int next = firstSlot;
    for (int i = from; i < to; i++) {
      int isNull = (levels[i] - defined) >> 31;
      levels[i] = next | isNull;
      next += 1 + isNull;
    }
    return next;
  }

  @Override
  void skipInPage(int count) throws IOException {
    var _ = next(Math.min(count, page().left));
  }
}
