package dev.millrace.loader.lanes;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.engine.chunk.SharedRows;
import dev.millrace.error.DataException;
import dev.millrace.format.BadRows;
import dev.millrace.tensor.ColumnView;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Schema;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// Gathers the rows that a lane has read into their places in a [Window].
record WindowMixer(LaneSource source) {
  /// Returns the window of `size` rows that begins at the lane's row `first`.
  Window mix(long first, List<Placed> pieces, int size) {
    var sources = new int[size];
    var rowsInPieces = new int[size];
    var failures = new TreeMap<Integer, BadRows>();
    var _ =
        source.inParallel(
            1,
            _ -> {
              for (int p = 0; p < pieces.size(); p++) {
                Placed placed = pieces.get(p);
                for (int i = 0; i < placed.places().length; i++) {
                  sources[placed.places()[i]] = p;
                  rowsInPieces[placed.places()[i]] = placed.piece().rows()[i];
                  if (placed.piece().bad() != null) {
                    failures.put(placed.places()[i], placed.piece().bad());
                  }
                }
              }
              return true;
            });
    var origins =
        new Window.Gathered(
            pieces.stream().map(placed -> placed.piece().origins()).toList(),
            sources,
            rowsInPieces);
    if (failures.size() == size) {
      return new Window(first, size, null, origins, failures, 0, false);
    }
    // Any valid row stands in for the bad ones.
    RecordBatch valid =
        pieces.stream()
            .flatMap(placed -> Stream.ofNullable(placed.piece().batch()))
            .filter(batch -> batch.rows() > 0)
            .findFirst()
            .orElseThrow();
    List<RecordBatch> stored =
        pieces.stream().map(placed -> requireNonNullElse(placed.piece().batch(), valid)).toList();
    int[] taken = failures.isEmpty() ? rowsInPieces : rowsInPieces.clone();
    failures.keySet().forEach(place -> taken[place] = 0);
    Optional<List<RecordBatch>> finished = source.inParallel(1, _ -> finished(stored)).getFirst();
    RecordBatch batch = mixed(new ColumnMixer(finished.orElse(stored), pieces, sources, taken));
    return new Window(
        first,
        size,
        new SharedRows(batch, origins),
        origins,
        failures,
        batch.bytes() + 2L * Integer.BYTES * size,
        finished.isPresent());
  }

  /// Returns the batches in their final form. If some row has none, a later stage finds out which.
  private Optional<List<RecordBatch>> finished(List<RecordBatch> batches) {
    try {
      return Optional.ofNullable(source.finish)
          .map(finish -> batches.stream().map(finish).toList());
    } catch (DataException _) {
      return Optional.empty();
    }
  }

  /// Each column is mixed by itself, so that it stays in a core's cache. A rank with few lanes
  /// divides the columns among its cores.
  private RecordBatch mixed(ColumnMixer mixer) {
    Schema schema = mixer.batches().getFirst().schema();
    int columns = schema.fields().size();
    int tasks = Math.clamp(source.cores() / source.ownLanes, 1, Math.max(1, columns));
    List<List<ColumnView>> parts =
        source.inParallel(
            tasks,
            task ->
                IntStream.range(task * columns / tasks, (task + 1) * columns / tasks)
                    .mapToObj(mixer::mix)
                    .map(view -> source.finish == null ? view.plain() : view)
                    .toList());
    return new RecordBatch(
        schema, mixer.rows().length, parts.stream().flatMap(List::stream).toList());
  }
}
