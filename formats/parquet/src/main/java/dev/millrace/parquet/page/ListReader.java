package dev.millrace.parquet.page;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Reads a column that has a list in each row. A repetition level of 0 begins a row. In a page of
/// version 1, a row may go on in the next page.
final class ListReader extends ColumnReader {
  private static final int LEVELS_AT_ONCE = 4096;

  // The levels that have been decoded: `filled` of them, of which `at` have been used.
  private int[] definitions = {};
  private boolean allDefined;
  private int filled;
  private int at;

  // The places among those levels where rows begin.
  private int[] starts = {};
  private int startCount;
  private int nextStart;

  // The rows that are being made.
  private int[] offsets = {};
  private int @Nullable [] slots;
  private @Nullable BitSet nullLists;
  private int rows;
  private int items;
  private int values;

  /// How many values the used levels have, that have not been decoded yet.
  private int pending;

  ListReader(ChunkAccess chunk) {
    super(chunk);
  }

  @Override
  void leavePage() {
    filled = 0;
    at = 0;
    startCount = 0;
    nextStart = 0;
  }

  @Override
  boolean hasLevels() {
    return at < filled || super.hasLevels();
  }

  @Override
  ColumnValues next(int count) throws IOException {
    begin(count);
    while (!useLevels(count)) {
      if (rows < count) {
        requirePage(row);
      } else if (!mayContinue() || !openPage(row)) {
        break;
      }
    }
    offsets[count] = items;
    return new ColumnValues(takeValues(), values == items ? null : slots, offsets, nullLists);
  }

  @Override
  void skipInPage(int count) {
    begin(count);
    var _ = useLevels(count);
  }

  private void begin(int count) {
    offsets = new int[count + 1];
    slots = null;
    nullLists = null;
    rows = 0;
    items = 0;
    values = 0;
  }

  /// Uses the present page's levels, and decodes their values. Returns true if it has reached the
  /// start of the row after `count`.
  private boolean useLevels(int count) {
    boolean reached = false;
    while (!reached && hasLevels()) {
      if (at == filled) {
        decodeLevels();
      }
      if (rows == 0) {
        dropEndOfEarlierRow();
      }
      int begun = Math.min(count - rows, startCount - nextStart);
      reached = nextStart + begun < startCount;
      int end = reached ? starts[nextStart + begun] : filled;
      PageSource.requireHoldable(8L * items + 8L * (end - at));
      if (allDefined && slots == null) {
        useDefined(begun, end);
      } else {
        useAny(begun, end);
      }
      nextStart += begun;
      row += begun;
      at = end;
    }
    values += pending;
    addValues(pending);
    pending = 0;
    return reached;
  }

  private void decodeLevels() {
    DataPage page = page();
    filled = Math.min(LEVELS_AT_ONCE, page.left);
    if (starts.length < filled) {
      starts = new int[filled];
      definitions = new int[filled];
    }
    page.left -= filled;
    startCount = requireNonNull(page.repetitions).findZeros(filled, starts);
    allDefined = requireNonNull(page.definitions).skipIfAll(leaf.maxDefinition(), filled);
    if (!allDefined) {
      page.definitions.read(definitions, 0, filled);
    }
    at = 0;
    nextStart = 0;
  }

  /// After a seek, a page may begin with the end of a row that is not wanted.
  private void dropEndOfEarlierRow() {
    int dropped = 0;
    for (int end = nextStart < startCount ? starts[nextStart] : filled; at < end; at++) {
      dropped += allDefined || definitions[at] >= leaf.maxDefinition() ? 1 : 0;
    }
    if (dropped > 0) {
      var _ = page().read(dropped);
    }
  }

  private void useDefined(int begun, int end) {
    for (int i = 0; i < begun; i++) {
      offsets[rows++] = items + starts[nextStart + i] - at;
    }
    items += end - at;
    pending += end - at;
  }

  private void useAny(int begun, int end) {
    for (int level = at, start = nextStart; level < end; level++) {
      if (start < nextStart + begun && starts[start] == level) {
        offsets[rows++] = items;
        start++;
      }
      int definition = allDefined ? leaf.maxDefinition() : definitions[level];
      if (definition >= leaf.itemDefinition()) {
        addItem(definition >= leaf.maxDefinition());
      } else if (definition < leaf.itemDefinition() - 1) {
        nullLists = nullLists != null ? nullLists : new BitSet();
        nullLists.set(rows - 1);
      }
    }
  }

  private void addItem(boolean present) {
    if (slots == null && !present) {
      slots = IntStream.range(0, items + 1).toArray();
    }
    if (slots != null) {
      slots = items < slots.length ? slots : Arrays.copyOf(slots, 2 * items);
      slots[items] = present ? values + pending : -1;
    }
    items++;
    pending += present ? 1 : 0;
  }
}
