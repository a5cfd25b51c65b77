package dev.millrace;

import dev.millrace.tensor.Batch;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/// Some rows of one global batch, perhaps none: a worker's or a replica's.
///
/// @param <T> the type of the rows
public final class Share<T> {
  private final Batch<T> batch;

  /// Makes a new array. Few callers ask for one.
  private final Supplier<int[]> places;

  private final OptionalInt globalSize;

  Share(Batch<T> batch, Supplier<int[]> places, OptionalInt globalSize) {
    this.globalSize = globalSize;
    this.batch = batch;
    this.places = places;
  }

  /// Returns the share that is all of `batch`.
  public static <T> Share<T> of(Batch<T> batch) {
    return new Share<>(
        batch, () -> IntStream.range(0, batch.size()).toArray(), OptionalInt.of(batch.size()));
  }

  /// Returns the rows.
  public Batch<T> batch() {
    return batch;
  }

  /// Returns each row's place in the global batch, in rising order. Once a logical shard has ended,
  /// its places are in no share.
  public int[] places() {
    return places.get();
  }

  /// Returns the number of rows in the whole global batch. A worker that reads only its own files
  /// or shards does not know it.
  public OptionalInt globalSize() {
    return globalSize;
  }

  /// Divides the rows as TensorFlow does: each part takes `ceil(rows / parts)` until none is left,
  /// so 5 over 4 is 2, 2, 1 and 0.
  public List<Share<T>> split(int parts) {
    Checks.atLeast(1, parts, "the number of parts");
    long each = Math.ceilDiv(batch.size(), parts);
    return IntStream.range(0, parts)
        .mapToObj(part -> {
          int from = (int) Math.min(batch.size(), part * each);
          int to = (int) Math.min(batch.size(), from + each);
          return new Share<>(
              batch.slice(from, to), () -> Arrays.copyOfRange(places.get(), from, to), globalSize);
        })
        .toList();
  }

  @Override
  public String toString() {
    return "rows " + Arrays.toString(places()) + ": " + batch;
  }
}
