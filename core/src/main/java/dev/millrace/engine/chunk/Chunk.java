package dev.millrace.engine.chunk;

import dev.millrace.error.Origin;
import dev.millrace.tensor.Provenance;
import dev.millrace.tensor.Row;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A run of consecutive elements: the unit in which work moves between stages.
///
/// Beside each element are its origin (source, record, offset) and its random key. The key is a
/// hash of the epoch and of the element's place in its source, and travels with the element, so
/// that random steps give the same result wherever a rewrite puts them.
///
/// One thread fills a chunk. After it is handed over nobody changes it.
public final class Chunk<T> {
  /// One element that waits in a buffer keeps its whole [OriginRun] alive, so runs are short.
  private static final int LONGEST_RUN = 128;

  private Object[] values;

  /// Each element's [OriginRun]. A store into an array of a narrower type would check the run's
  /// class, which is a cache miss.
  private Object[] runs;

  private int[] indexesInRuns;
  private int size;

  /// The runs that this chunk is filling.
  private OriginRun.@Nullable Mixed mixed;

  private OriginRun.@Nullable OfFile ofFile;

  /// The heap that the elements take, if each has been weighed, and else -1.
  private long weighed = -1;

  private Position start = Position.START;
  private @Nullable Throwable failure;

  public Chunk(int capacity) {
    this(new Object[capacity], new Object[capacity], new int[capacity], 0);
  }

  private Chunk(Object[] values, Object[] runs, int[] indexesInRuns, int size) {
    this.values = values;
    this.runs = runs;
    this.indexesInRuns = indexesInRuns;
    this.size = size;
  }

  public int size() {
    return size;
  }

  /// Returns the position before the first element.
  public Position start() {
    return start;
  }

  public Chunk<T> startAt(Position position) {
    start = position;
    return this;
  }

  /// Returns what is to be thrown once the elements have been delivered.
  public @Nullable Throwable failure() {
    return failure;
  }

  /// Ends the chunk before element `index` with a failure.
  public Chunk<T> failAt(int index, Throwable thrown) {
    size = index;
    failure = thrown;
    return this;
  }

  /// Moves the failure out of this chunk.
  public @Nullable Throwable takeFailure() {
    Throwable taken = failure;
    failure = null;
    return taken;
  }

  /// Returns an element that is not a fault.
  @SuppressWarnings("unchecked")
  public T get(int index) {
    return (T) values[index];
  }

  /// Returns an element or a [Fault].
  public Object raw(int index) {
    return values[index];
  }

  /// Returns which row of a [SharedRows] an element is.
  public int row(int index) {
    return indexesInRuns[index];
  }

  /// Returns a view of `count` elements from `index`, none of which is a fault.
  @SuppressWarnings("unchecked")
  public List<T> elements(int index, int count) {
    return (List<T>) Arrays.asList(values).subList(index, index + count);
  }

  public boolean isFault(int index) {
    return values[index] instanceof Fault;
  }

  private OriginRun run(int index) {
    return (OriginRun) runs[index];
  }

  public Source source(int index) {
    return run(index).source(indexesInRuns[index]);
  }

  public long record(int index) {
    return run(index).record(indexesInRuns[index]);
  }

  public long offset(int index) {
    return run(index).offset(indexesInRuns[index]);
  }

  public long key(int index) {
    return run(index).key(indexesInRuns[index]);
  }

  public Origin origin(int index) {
    return source(index).origin(record(index), offset(index));
  }

  /// Returns the origins of the elements from `first`, without holding on to the elements.
  public Provenance origins(int first) {
    var places = new Chunk<T>(new Object[0], runs, indexesInRuns, 0);
    return new Provenance() {
      @Override
      public Origin apply(int row) {
        return places.origin(first + row);
      }

      @Override
      public long randomKey(int row) {
        return places.key(first + row);
      }
    };
  }

  /// Adds an element or a [Fault].
  public void add(Object value, Source source, long record, long offset, long key) {
    if (mixed == null || mixed.isFull()) {
      mixed = new OriginRun.Mixed(lengthOfNextRun());
    }
    append(value, mixed, mixed.add(source, record, offset, key));
  }

  /// Adds a file's record, whose key is `Keys.mix(fileKey, record)`. Each source has one `fileKey`.
  public void addRecord(Object value, Source source, long record, long offset, long fileKey) {
    int index = ofFile == null ? -1 : ofFile.add(source, record, offset);
    if (ofFile == null || index < 0) {
      ofFile = new OriginRun.OfFile(source, fileKey, record, offset, lengthOfNextRun());
      index = ofFile.add(source, record, offset);
    }
    append(value, ofFile, index);
  }

  /// Adds `count` of a file's records from `index`, as [#addRecord] would.
  public void addRecords(
      RecordList<? extends T> records, int index, int count, Source source, long fileKey) {
    int first = extend(count);
    System.arraycopy(records.values, index, values, first, count);
    for (int done = 0; done < count; done += LONGEST_RUN) {
      int length = Math.min(LONGEST_RUN, count - done);
      Arrays.fill(
          runs,
          first + done,
          first + done + length,
          records.origins(index + done, length, source, fileKey));
      for (int i = 0; i < length; i++) {
        indexesInRuns[first + done + i] = i;
      }
    }
  }

  /// Adds `count` of the rows of `rows`, from `index`.
  public void addRows(SharedRows rows, int index, int count) {
    int first = extend(count);
    Arrays.fill(values, first, size, rows);
    Arrays.fill(runs, first, size, rows.origins());
    for (int i = 0; i < count; i++) {
      indexesInRuns[first + i] = index + i;
    }
  }

  private int lengthOfNextRun() {
    return Math.clamp(Math.max(size, values.length - size), 1, LONGEST_RUN);
  }

  private void append(Object value, Object run, int indexInRun) {
    if (size == values.length) {
      reserve(1);
    }
    values[size] = value;
    runs[size] = run;
    indexesInRuns[size] = indexInRun;
    size++;
  }

  /// Adds an element or a [Fault] that was made from element `index` of `from`. The origin is
  /// copied, so the few elements that pass a filter do not keep the origins of all others alive.
  public void addFor(Object value, Chunk<?> from, int index) {
    add(value, from.source(index), from.record(index), from.offset(index), from.key(index));
  }

  /// Adds element `index` of `from`.
  public void add(Chunk<? extends T> from, int index) {
    if (from.values[index] instanceof SharedRows) {
      addAll(from, index, 1);
    } else {
      addFor(from.values[index], from, index);
    }
  }

  /// Adds `count` elements of `from`, starting at `index`.
  public void addAll(Chunk<? extends T> from, int index, int count) {
    if (count == 1) {
      append(from.values[index], from.runs[index], from.indexesInRuns[index]);
      return;
    }
    reserve(count);
    System.arraycopy(from.values, index, values, size, count);
    System.arraycopy(from.runs, index, runs, size, count);
    System.arraycopy(from.indexesInRuns, index, indexesInRuns, size, count);
    size += count;
  }

  /// Puts element `index` of `from` in the place of element `at`.
  public void replace(int at, Chunk<? extends T> from, int index) {
    values[at] = from.values[index];
    runs[at] = from.runs[index];
    indexesInRuns[at] = from.indexesInRuns[index];
  }

  /// For each of `slots` in turn, moves this chunk's element there to the end of `out`, and puts
  /// the next element of `from` in its place.
  ///
  /// Each array has a loop of its own. A short loop keeps many cache misses in flight at once.
  public void exchange(int[] slots, Chunk<? extends T> from, int index, Chunk<T> out) {
    int first = out.extend(slots.length);

    exchange(slots, values, from.values, index, out.values, first);
    for (int i = 0; i < slots.length; i++) {

      out.runs[first + i] = runs[slots[i]];
      runs[slots[i]] = from.runs[index + i];
    }
    for (int i = 0; i < slots.length; i++) {
      out.indexesInRuns[first + i] = indexesInRuns[slots[i]];
      indexesInRuns[slots[i]] = from.indexesInRuns[index + i];
    }
  }

  private static void exchange(
      int[] slots, Object[] own, Object[] in, int index, Object[] out, int first) {
    for (int i = 0; i < slots.length; i++) {
      out[first + i] = own[slots[i]];
      own[slots[i]] = in[index + i];
    }
  }

  /// Adds `count` empty places, for [#replace] to fill, and returns the index of the first.
  public int extend(int count) {
    reserve(count);
    size += count;
    return size - count;
  }

  /// Drops the last element, and lets go of it.
  public void removeLast() {
    size--;
    values[size] = this;
  }

  /// Copies the references to new arrays. With the G1 collector, each store into an old array costs
  /// a memory fence, and a store into a young one almost nothing.
  public void rejuvenate() {
    values = values.clone();
    runs = runs.clone();
  }

  /// Makes room for `count` more elements.
  public void reserve(int count) {
    if (size + count > values.length) {
      int capacity = Math.max(size + count, 2 * size);
      values = Arrays.copyOf(values, capacity);
      runs = Arrays.copyOf(runs, capacity);
      indexesInRuns = Arrays.copyOf(indexesInRuns, capacity);
    }
  }

  /// Returns `count` elements from `index`, with their position.
  public Chunk<T> slice(int index, int count) {
    if (index == 0 && count == size) {
      return this;
    }
    var slice = new Chunk<T>(count);
    slice.addAll(this, index, count);
    return slice.startAt(start.plus(index));
  }

  /// Returns a chunk with this one's origins and position, and `mapped` as its elements.
  public <R> Chunk<R> withValues(Object[] mapped) {
    return new Chunk<R>(mapped, runs, indexesInRuns, size).startAt(start);
  }

  /// Lets each row that is a view give up its batch. A stage calls it if it keeps few of its rows.
  public void detachRows() {
    for (int i = 0; i < size; i++) {
      if (values[i] instanceof Row row) {
        values[i] = row.detached();
      }
    }
  }

  /// Ends the chunk after `count` elements, whose [SizeEstimator#bytes] add up to `bytes`.
  public Chunk<T> endAt(int count, long bytes) {
    size = count;
    weighed = bytes + (long) count * SizeEstimator.SLOT;
    return this;
  }

  /// Returns the heap that the elements take. Unless all were weighed as they were made, it is
  /// estimated from a few of them.
  public long bytes() {
    if (weighed >= 0) {
      return weighed;
    }
    int samples = Math.min(size, 4);
    long sum = 0;
    for (int i = 0; i < samples; i++) {
      sum += SizeEstimator.bytes(values[(int) ((long) i * size / samples)]);
    }
    return samples == 0 ? 0 : (sum / samples + SizeEstimator.SLOT) * size;
  }
}
