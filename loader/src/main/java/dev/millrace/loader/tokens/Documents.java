package dev.millrace.loader.tokens;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.format.BadRows;
import dev.millrace.format.BlockReader;
import dev.millrace.loader.counts.Search;
import dev.millrace.tensor.RecordBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/// The documents of one slab as they were read, in their stored order. A bad one keeps its place.
/// One thread adds them, and any may then use them.
final class Documents {
  /// Documents that were read together, or one failure.
  private record Part(
      @Nullable RecordBatch batch,
      @Nullable DataException failure,
      IntFunction<Origin> origins,
      int first) {}

  private final DocumentColumns columns;
  private final List<Part> parts = new ArrayList<>();
  private int count;

  /// Whether no slab follows in its stream.
  boolean isLast = true;

  Documents(DocumentColumns columns) {
    this.columns = columns;
  }

  int count() {
    return count;
  }

  /// Adds a reader's next rows, as far as they are kept. Returns how many it has passed, which is 0
  /// at its end.
  ///
  /// @param origins gives the origin of a record number
  long addFrom(
      BlockReader reader,
      long most,
      long firstRecord,
      LongPredicate keeps,
      LongFunction<Origin> origins) {
    RecordBatch batch = null;
    BadRows bad = null;
    try {
      batch = reader.next(Math.clamp(most, 1, Integer.MAX_VALUE));
    } catch (BadRows e) {
      bad = e;
    }
    long passed = batch != null ? batch.rows() : bad != null ? bad.count() : 0;
    int rows = Math.toIntExact(Math.min(passed, most));
    long[] stated = batch != null || passed == 1 ? reader.recordNumbers() : null;
    long[] numbers =
        stated != null ? stated : LongStream.range(firstRecord, firstRecord + rows).toArray();
    int[] kept = IntStream.range(0, rows).filter(row -> keeps.test(numbers[row])).toArray();
    if (batch != null && kept.length > 0) {
      add(
          kept.length == rows
              ? batch
              : RecordBatch.gather(List.of(batch), new int[kept.length], kept),
          row -> origins.apply(numbers[kept[row]]));
    }
    for (int i = 0; bad != null && i < kept.length; i++) {
      long number = numbers[kept[i]];
      addBad(bad.at(Origin.ofElement(number), columns.stage()), _ -> origins.apply(number));
    }
    return passed;
  }

  /// Adds rows as the table gives them.
  void add(RecordBatch stored, IntFunction<Origin> ofStored) {
    IntFunction<Origin> origins = columns.originsOf(stored, ofStored);
    try {
      parts.add(new Part(columns.finished(stored), null, origins, count));
      count += stored.rows();
    } catch (DataException e) {
      int half = stored.rows() / 2;
      if (half == 0) {
        addBad(e, origins);
      } else {
        add(stored.slice(0, half), ofStored);
        add(stored.slice(half, stored.rows()), row -> ofStored.apply(half + row));
      }
    }
  }

  private void addBad(DataException failure, IntFunction<Origin> origins) {
    parts.add(new Part(null, failure, origins, count++));
  }

  private Part partOf(int document) {
    return parts.get(
        (int) Search.first(parts.size(), part -> parts.get((int) part).first > document) - 1);
  }

  /// Returns what finds a document's origin, which may take its file's index.
  Supplier<Origin> originOf(int document) {
    Part part = partOf(document);
    IntFunction<Origin> origins = part.origins;
    int row = document - part.first;
    return () -> origins.apply(row);
  }

  /// Returns a document's row.
  ///
  /// @throws DataException with no origin, or a wrong one, if it is bad
  SharedRows.Place row(int document) {
    Part part = partOf(document);
    if (part.batch == null) {
      throw requireNonNull(part.failure);
    }
    return new SharedRows.Place(part.batch, document - part.first);
  }

  /// Returns a failure that names a document.
  DataException located(DataException failure, int document) {
    return new DataException(
        failure.problem(),
        originOf(document).get(),
        failure.stage().orElse(columns.stage()),
        failure.getCause());
  }
}
