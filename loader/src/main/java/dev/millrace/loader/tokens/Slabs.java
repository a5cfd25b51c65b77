package dev.millrace.loader.tokens;

import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.Optional;

/// How a source is cut into slabs. That follows from the data alone, and needs no count of tokens.
/// It decides the order, so its constants must not change.
///
/// A *unit* is what can be read by itself: one slab, or a compressed file, whose slabs come one
/// after another.
sealed interface Slabs permits DrawnSlabs, RangeSlabs, StreamedSlabs {
  /// The size of a slab, unless the source is very large.
  long USUAL_BYTES = 1 << 20;

  /// Reads the slabs of one unit, in rising order. One past its end has no documents.
  interface Reader extends AutoCloseable {
    Documents read(int number);

    @Override
    default void close() {}
  }

  /// Identifies the cutting.
  String id();

  int units();

  /// Returns about how many bytes a slab has.
  long slabBytes();

  /// Returns about how many bytes a unit has.
  default long bytesOf(int unit) {
    return slabBytes();
  }

  default boolean isStreamed() {
    return false;
  }

  /// Returns the files that a unit is read from.
  List<DataFile> filesOf(int unit);

  /// Returns what else decides which documents a unit has.
  String idOf(int unit);

  Reader open(int unit);

  /// Returns the lengths of a slab's documents, if the files say them.
  default Optional<Lengths> stated(int unit) {
    return Optional.empty();
  }

  /// Returns into how many slabs so many bytes are cut. Lanes divide a round number evenly.
  static int countFor(long bytes, long slabBytes) {
    long grown = slabBytes * Math.clamp(bytes / (slabBytes << 14), 1, 4);
    long count = Math.max(1, Math.ceilDiv(bytes, grown));
    return Math.toIntExact(count < 16 ? count : Math.ceilDiv(count, 64) * 64);
  }
}
