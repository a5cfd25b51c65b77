package dev.millrace.loader.lanes;

import dev.millrace.tensor.RecordBatch;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/// The rows of a piece that a window keeps, and their places in it.
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Placed(Strand.Piece piece, int[] places) {
  /// Keeps the rows whose places are in a range. If those are few, they are copied, and the piece
  /// is let go.
  static Placed within(Strand.Piece piece, int[] places, int from, int to) {
    int[] rows = piece.rows();
    int count = 0;
    for (int i = 0; i < places.length; i++) {
      int place = places[i];
      rows[count] = rows[i];
      places[count] = place - from;
      count += place >= from && place < to ? 1 : 0;
    }
    if (piece.batch() == null || 4L * count >= 3L * piece.batch().rows()) {
      return new Placed(piece, count == places.length ? places : Arrays.copyOf(places, count));
    }
    int[] chosen = Arrays.copyOf(rows, count);
    var origins = new Window.Gathered(List.of(piece.origins()), new int[count], chosen);
    return new Placed(
        new Strand.Piece(
            RecordBatch.gather(List.of(piece.batch()), origins.sources(), chosen),
            null,
            origins,
            IntStream.range(0, count).toArray()),
        Arrays.copyOf(places, count));
  }

  /// Returns the same with columns that need no dictionary.
  Placed plain() {
    RecordBatch batch = piece.batch();
    return batch == null
        ? this
        : new Placed(new Strand.Piece(batch.plain(), null, piece.origins(), piece.rows()), places);
  }
}
