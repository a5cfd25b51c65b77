package dev.millrace.tfrecord;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/// The layout of one Example: every byte but those of its values.
///
/// Records from one writer nearly all have the same names, in the same order, with values of the
/// same lengths. A record whose other bytes equal a skeleton's has its values in the same places,
/// so a few comparisons of eight bytes stand for the whole walk over its fields.
final class Skeleton {
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);

  /// Where the packed values of each column start and end.
  final int[] starts;

  final int[] ends;

  private final int length;
  private final int[] places;
  private final long[] masks;
  private final long[] words;

  /// Makes the skeleton of `record`, which has 8 bytes or more, leaving out the bytes in `values`.
  Skeleton(byte[] record, BitSet values, int[] starts, int[] ends) {
    this.starts = starts;
    this.ends = ends;
    this.length = record.length;
    this.places =
        IntStream.iterate(
                values.nextClearBit(0),
                at -> at < length,
                at -> values.nextClearBit(at + Long.BYTES))
            .map(at -> Math.min(at, length - Long.BYTES))
            .toArray();
    this.masks =
        Arrays.stream(places)
            .mapToLong(at ->
                IntStream.range(0, Long.BYTES)
                    .mapToLong(i -> values.get(at + i) ? 0 : 0xffL << (8 * i))
                    .sum())
            .toArray();
    this.words = Arrays.stream(places).mapToLong(at -> (long) LONG.get(record, at)).toArray();
  }

  boolean matches(byte[] record) {
    if (record.length != length) {
      return false;
    }
    long differences = 0;
    for (int i = 0; i < places.length; i++) {
      differences |= ((long) LONG.get(record, places[i]) ^ words[i]) & masks[i];
    }
    return differences == 0;
  }
}
