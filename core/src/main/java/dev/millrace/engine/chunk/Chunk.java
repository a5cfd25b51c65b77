package dev.millrace.engine.chunk;

import dev.millrace.columns.Raw;
import dev.millrace.error.Origin;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.Tensor;
import java.util.Arrays;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/// A run of consecutive elements: the unit in which work moves between stages.
///
/// Beside each element are its origin (source, record, offset) and its random key. The key is a
/// hash of the epoch and of the element's place in its source, and travels with the element, so
/// that random steps give the same result wherever a rewrite puts them.
///
/// One thread fills a chunk. After it is handed over nobody changes it.
public final class Chunk<T> {
  private static final int PLACE = 3;
  private static final int CACHE_LINE = 64;

  /// Further into an array than this, the processor loads ahead by itself.
  private static final int MOST_TOUCHED = 1024;

  private Object[] values;
  private Source[] sources;
  private long[] places;
  private int size;

  /// Keeps the compiler from dropping the loads of [#touch].
  @SuppressWarnings("UnusedVariable")
  private int touched;

  /// The heap that the elements take, if each has been weighed, and else -1.
  private long weighed = -1;

  private Position start = Position.START;
  private @Nullable Throwable failure;

  public Chunk(int capacity) {
    this(new Object[capacity], new Source[capacity], new long[PLACE * capacity], 0);
  }

  private Chunk(Object[] values, Source[] sources, long[] places, int size) {
    this.values = values;
    this.sources = sources;
    this.places = places;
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

  public boolean isFault(int index) {
    return values[index] instanceof Fault;
  }

  public Source source(int index) {
    return sources[index];
  }

  public long record(int index) {
    return places[PLACE * index];
  }

  public long offset(int index) {
    return places[PLACE * index + 1];
  }

  public long key(int index) {
    return places[PLACE * index + 2];
  }

  public Origin origin(int index) {
    return sources[index].origin(record(index), offset(index));
  }

  /// Returns the origins of the elements from `first`, without holding on to the elements.
  public IntFunction<Origin> origins(int first) {
    var places = new Chunk<T>(new Object[0], sources, this.places, 0);
    return row -> places.origin(first + row);
  }

  /// Adds an element or a [Fault].
  public void add(Object value, Source source, long record, long offset, long key) {
    if (size == values.length) {
      reserve(1);
    }
    values[size] = value;
    sources[size] = source;
    places[PLACE * size] = record;
    places[PLACE * size + 1] = offset;
    places[PLACE * size + 2] = key;
    size++;
  }

  /// Adds an element or a [Fault] that was made from element `index` of `from`.
  public void addFor(Object value, Chunk<?> from, int index) {
    add(value, from.sources[index], from.record(index), from.offset(index), from.key(index));
  }

  /// Adds element `index` of `from`.
  public void add(Chunk<? extends T> from, int index) {
    addFor(from.values[index], from, index);
  }

  /// Adds `count` elements of `from`, starting at `index`.
  public void addAll(Chunk<? extends T> from, int index, int count) {
    reserve(count);
    System.arraycopy(from.values, index, values, size, count);
    System.arraycopy(from.sources, index, sources, size, count);
    System.arraycopy(from.places, PLACE * index, places, PLACE * size, PLACE * count);
    size += count;
  }

  /// Puts element `index` of `from` in the place of element `at`.
  public void replace(int at, Chunk<? extends T> from, int index) {
    values[at] = from.values[index];
    sources[at] = from.sources[index];
    places[PLACE * at] = from.record(index);
    places[PLACE * at + 1] = from.offset(index);
    places[PLACE * at + 2] = from.key(index);
  }

  /// For each of `slots` in turn, moves this chunk's element there to the end of `out`, and puts
  /// the next element of `from` in its place.
  ///
  /// Each array has a loop of its own. A short loop keeps many cache misses in flight at once.
  public void exchange(int[] slots, Chunk<? extends T> from, int index, Chunk<T> out) {
    int first = out.extend(slots.length);
    exchange(slots, values, from.values, index, out.values, first);
    for (int i = 0; i < slots.length; i++) {

      out.sources[first + i] = sources[slots[i]];
      sources[slots[i]] = from.sources[index + i];
    }
    long[] own = places;
    long[] in = from.places;
    long[] to = out.places;
    for (int i = 0; i < slots.length; i++) {
      for (int part = 0; part < PLACE; part++) {
        to[PLACE * (first + i) + part] = own[PLACE * slots[i] + part];
        own[PLACE * slots[i] + part] = in[PLACE * (index + i) + part];
      }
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
    sources = sources.clone();
  }

  /// Makes room for `count` more elements.
  public void reserve(int count) {
    if (size + count > values.length) {
      int capacity = Math.max(size + count, 2 * size);
      values = Arrays.copyOf(values, capacity);
      sources = Arrays.copyOf(sources, capacity);
      places = Arrays.copyOf(places, PLACE * capacity);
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
    return new Chunk<R>(mapped, sources, places, size).startAt(start);
  }

  /// Pulls `count` elements from `index` into this core's cache.
  ///
  /// After a shuffle, reading each element is a cache miss. Code that works on one element at a
  /// time waits for each miss in turn, whereas a tight loop has dozens of misses in flight at once.
  /// So each loop here follows just one more reference than the last. The sum only stops the
  /// compiler from dropping the loads.
  public void touch(int index, int count) {
    int end = index + count;
    int sum = 0;
    for (int i = index; i < end; i++) {
      sum += values[i] instanceof Fault ? 1 : 0;
    }
    if (count > 0 && values[index] instanceof Row) {
      for (int i = index; i < end; i++) {
        sum += values[i] instanceof Row row ? Raw.madeValues(row).length : 0;
      }
      for (int i = index; i < end; i++) {
        if (values[i] instanceof Row row) {
          for (Tensor tensor : Raw.madeValues(row)) {
            sum +=
                tensor != null && Raw.storage(tensor) instanceof float[] floats ? floats.length : 0;
          }
        }
      }
    } else {
      for (int i = index; i < end; i++) {
        if ((values[i] instanceof Touchable wrapper ? wrapper.payload() : values[i])
                instanceof byte[] bytes
            && bytes.length > 0) {
          int last = Math.min(bytes.length - 1, MOST_TOUCHED);
          sum += bytes[last] + bytes[Math.min(last, 48)];
          for (int at = 112; at < last; at += CACHE_LINE) {
            sum += bytes[at];
          }
        }
      }
    }
    touched = sum;
  }

  /// An element that wraps a byte array, which [#touch] should load too.
  public abstract static class Touchable {
    protected abstract byte[] payload();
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
