package dev.millrace.engine.chunk;

import java.util.Arrays;

/// Records of one file with their numbers and offsets, which a [Chunk] can take in bulk.
public final class RecordList<T> {
  Object[] values = new Object[512];

  /// The offset and the number of each record, and then those at which reading goes on.
  private long[] places = new long[2 * values.length];

  private int size;
  private long numberShift;

  public int size() {
    return size;
  }

  public void add(T value, long number, long offset) {
    endAt(number, offset);
    values[size++] = value;
  }

  /// Notes where reading goes on. That is then the number and the offset at index [#size].
  public void endAt(long number, long offset) {
    if (size == values.length) {
      values = Arrays.copyOf(values, 2 * size);
      places = Arrays.copyOf(places, 4 * size);
    }
    places[2 * size] = offset;
    places[2 * size + 1] = number;
  }

  /// Adds `shift` to the number of every record.
  public void renumber(long shift) {
    numberShift += shift;
  }

  @SuppressWarnings("unchecked")
  public T get(int index) {
    return (T) values[index];
  }

  public long offset(int index) {
    return places[2 * index];
  }

  public long number(int index) {
    return places[2 * index + 1] + numberShift;
  }

  OriginRun origins(int index, int count, Source source, long fileKey) {
    return new OriginRun.Listed(
        source, fileKey, Arrays.copyOfRange(places, 2 * index, 2 * (index + count)), numberShift);
  }
}
