package dev.millrace.loader.tokens;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.plan.BatchPlaces;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.random.Keys;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.mix.Mixing;
import dev.millrace.loader.mix.Timetable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;

/// Plans one rank's rows of each step of an epoch, from the documents' lengths alone. One thread
/// uses it.
final class StepPlanner {
  /// The golden ratio's fraction, in 64 bits. Its multiples are spread evenly.
  private static final long GOLDEN = 0x9e3779b97f4a7c15L;

  /// A rank's rows of one batch.
  ///
  /// @param first the place of the first in the global batch
  /// @param key that of the batch's random numbers
  record Planned(List<List<Slice>> rows, int first, int globalSize, long globalTokens, long key) {}

  private final LoadOptions options;
  private final RowForm form;
  private final List<Corpus> corpora;
  private final Timetable timetable;
  private final long epoch;
  private final int worker;
  private final int workers;
  private final List<SourceRows> sources = new ArrayList<>();
  private final long[] sizes;

  /// Opens the sources before a step.
  StepPlanner(TokenEpochs epochs, Context context, Crew crew, long step, int worker, int workers) {
    var ranks = new Ranks(worker, workers, null, context.run()::checkOpen);
    this.options = epochs.options;
    this.form = epochs.form;
    this.corpora = epochs.corpora(context.settings().splitRule(), ranks);
    this.timetable = epochs.timetable(context.settings().splitRule(), ranks);
    this.epoch = context.run().epoch();
    this.worker = worker;
    this.workers = workers;
    this.sizes =
        corpora.stream()
            .mapToLong(corpus -> corpus.isCounted ? corpus.census(ranks).rows() : Long.MAX_VALUE)
            .toArray();
    var faults = new Faults(options.skippedErrors);
    for (Corpus corpus : corpora) {
      int source = sources.size();
      LongUnaryOperator passKeys =
          pass -> Keys.of(context.seed(), source, timetable.restarts() ? epoch : pass);
      if (corpus.isCounted) {
        faults.reportAll(corpus, corpus.census(ranks), crew, worker, workers);
        sources.add(new CountedRows(corpus, corpus.census(ranks), crew, passKeys));
      } else {
        var endless =
            new EndlessRows(
                corpus, new EndlessRows.Seat(options.batchSize, worker, workers), passKeys);
        passEarlierRows(endless, source, epoch * options.steps + step);
        endless.open(crew, faults);
        sources.add(endless);
      }
    }
  }

  long steps() {
    return timetable.steps();
  }

  private void passEarlierRows(EndlessRows rows, int source, long steps) {
    int[] positions = rows.positions().toArray();
    for (long step = 0; step < (corpora.size() == 1 ? Math.min(1, steps) : steps); step++) {
      for (int position : positions) {
        if (timetable
                .schedule()
                .sourceAt(
                    step * options.batchSize
                        + Math.floorMod(position - turnOf(step), options.batchSize))
            == source) {
          rows.pass(position, corpora.size() == 1 ? steps : 1);
        }
      }
    }
  }

  /// A mix turns each batch round by another number of rows. A source would else come up in the
  /// same lanes each time.
  private int turnOf(long step) {
    return corpora.size() == 1
        ? 0
        : (int) Math.unsignedMultiplyHigh(step * GOLDEN, options.batchSize);
  }

  /// Plans the next step.
  Planned plan(long step) {
    long firstPlace = timetable.placeOf(epoch, step);
    int count = (int) (timetable.placeOf(epoch, step + 1) - firstPlace);
    int[] drawn =
        IntStream.range(0, count)
            .map(place -> timetable.schedule().sourceAt(firstPlace + place))
            .toArray();
    var taken = new long[count];
    for (int place = 0; place < count; place++) {
      taken[place] = timetable.schedule().takenBefore(drawn[place], firstPlace + place);
      if (sizes[drawn[place]] == 0) {
        throw Mixing.empty(drawn[place]);
      }
    }
    long key = Keys.of(timetable.restarts() ? epoch : 0, firstPlace);
    if (form.mode() == RowForm.Mode.BUDGET) {
      return shareOf(
          requireNonNull(
              sources
                  .get(drawn[0])
                  .row(taken[0], 0, workers == 1 || corpora.get(drawn[0]).slabs.isStreamed())),
          key);
    }
    int[] positions = positionsOf(drawn, taken, step);
    int first = BatchPlaces.firstRow(count, worker, workers);
    int end = BatchPlaces.firstRow(count, worker + 1, workers);
    var own = new ArrayList<List<Slice>>(Collections.nCopies(end - first, List.of()));
    long tokens = 0;
    for (int place = 0; place < count; place++) {
      boolean isOwn = positions[place] >= first && positions[place] < end;
      List<Slice> row = sources.get(drawn[place]).row(taken[place], positions[place], isOwn);
      tokens += row == null ? form.limit() : counted(row);
      if (isOwn) {
        own.set(positions[place] - first, requireNonNull(row));
      }
    }
    return new Planned(own, first, count, tokens, key);
  }

  /// Returns the row of the batch that each of its places has.
  private int[] positionsOf(int[] drawn, long[] taken, long step) {
    if (options.steps > 0) {
      int turn = turnOf(epoch * options.steps + step);
      return IntStream.range(0, drawn.length).map(place -> (place + turn) % drawn.length).toArray();
    }
    double[] best =
        IntStream.range(0, drawn.length)
            .mapToDouble(place -> sources.get(drawn[place]).bestPosition(taken[place]))
            .toArray();
    List<Integer> inOrder =
        IntStream.range(0, drawn.length)
            .boxed()
            .sorted(Comparator.comparingDouble(place -> best[place]))
            .toList();
    var positions = new int[drawn.length];
    IntStream.range(0, drawn.length)
        .forEach(position -> positions[inOrder.get(position)] = position);
    return positions;
  }

  /// A batch's documents are of like length, so an equal number is an equal load.
  private Planned shareOf(List<Slice> documents, long key) {
    int first = BatchPlaces.firstRow(documents.size(), worker, workers);
    List<Slice> own =
        documents.subList(first, BatchPlaces.firstRow(documents.size(), worker + 1, workers));
    for (Slice document : own) {
      var _ = document.slab().read();
    }
    return new Planned(
        own.stream().map(List::of).toList(), first, documents.size(), counted(documents), key);
  }

  /// No label reaches from one whole document to the next, so the first of each does not count.
  private long counted(List<Slice> row) {
    long sum = 0;
    for (Slice slice : row) {
      int from = form.mode() == RowForm.Mode.WHOLE ? 1 : slice.from();
      sum +=
          slice.slab().columns.labelsAt < 0
              ? slice.to() - from
              : slice.slab().lengths().counted(slice.document(), from, slice.to());
    }
    return sum;
  }
}
