package dev.millrace.loader.tokens;

import dev.millrace.engine.random.Keys;
import dev.millrace.engine.random.Permutation;
import dev.millrace.engine.threads.Futures;
import dev.millrace.error.DataException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// Some slabs whose documents are shuffled and arranged together. One thread uses it at a time.
final class TokenWindow {
  /// About so much text is tokenised in one task, while the lengths are not known.
  private static final long TASK_BYTES = 32 << 10;

  final List<Slab> slabs;
  final long key;
  private final Corpus corpus;
  private final Crew crew;

  /// For each place in its order, a slab in the high half and a document in the low half.
  private final long[] order;

  /// The places of each row's documents, unless they lie end to end.
  private final List<int[]> rows;

  // While the lengths are not known: the tasks that have been begun, each of which finds some out.
  private final List<Future<int[]>> tasks = new ArrayList<>();
  private final int inTask;
  private final int tasksAhead;
  private final boolean isMeasured;

  /// Takes slabs whose lengths are known, or else that are tokenised as their documents come up, so
  /// many tasks ahead.
  TokenWindow(Corpus corpus, Crew crew, List<Slab> slabs, long key, int tasksAhead) {
    this.corpus = corpus;
    this.crew = crew;
    this.slabs = slabs;
    this.key = key;
    this.tasksAhead = tasksAhead;
    this.isMeasured = slabs.stream().allMatch(Slab::hasLengths);
    this.order =
        IntStream.range(0, slabs.size())
            .boxed()
            .flatMapToLong(slab ->
                LongStream.range(
                        0,
                        isMeasured
                            ? slabs.get(slab).lengths().tokens().length
                            : slabs.get(slab).documents().count())
                    .map(document -> (long) slab << Integer.SIZE | document))
            .toArray();
    for (int i = 1; corpus.shuffles && i < order.length; i++) {
      int other = Keys.below(key, i, i + 1);
      long moved = order[i];
      order[i] = order[other];
      order[other] = moved;
    }
    this.inTask =
        Math.clamp(
            order.length * TASK_BYTES / corpus.slabs.slabBytes() / slabs.size(),
            1,
            Integer.MAX_VALUE);
    this.rows = corpus.form.mode() == RowForm.Mode.END_TO_END ? List.of() : arranged();
    if (!isMeasured) {
      beginTasks(tasksAhead);
    }
  }

  private List<int[]> arranged() {
    List<int[]> all =
        Arrangement.of(corpus.form, IntStream.range(0, order.length).map(this::sizeAt).toArray());
    if (!corpus.shuffles) {
      return all;
    }
    // Rows of many documents would else come first.
    var shuffled = new Permutation(Math.max(1, all.size()), Keys.mix(key, -1));
    return IntStream.range(0, all.size()).mapToObj(row -> all.get((int) shuffled.at(row))).toList();
  }

  int documents() {
    return order.length;
  }

  int rows() {
    return rows.size();
  }

  private Slab slabAt(int place) {
    return slabs.get((int) (order[place] >>> Integer.SIZE));
  }

  private void beginTasks(int count) {
    while (tasks.size() < count && (long) tasks.size() * inTask < order.length) {
      int from = tasks.size() * inTask;
      tasks.add(
          crew.start(() ->
              IntStream.range(from, (int) Math.min(order.length, (long) from + inTask))
                  .map(place ->
                      slabAt(place).lengthOf(slabAt(place).documents(), (int) order[place]))
                  .toArray()));
    }
  }

  private int lengthAt(int place) {
    if (isMeasured) {
      return slabAt(place).lengths().tokens()[(int) order[place]];
    }
    beginTasks(place / inTask + 1 + tasksAhead);
    return Futures.await(tasks.get(place / inTask), "tokenising")[place % inTask];
  }

  /// Keeps the lengths that have been found out on the way. Returns whether there were any.
  boolean finish() {
    if (!isMeasured) {
      slabs.forEach(slab -> slab.measure(true));
    }
    return !isMeasured;
  }

  /// Returns the number of places that a document takes in rows, or [RowForm#NO_PLACE].
  int sizeAt(int place) {
    return corpus.form.sizeOf(lengthAt(place));
  }

  boolean isRefused(int place) {
    return corpus.form.refuses(lengthAt(place));
  }

  DataException failureAt(int place) {
    return slabAt(place).failureOf((int) order[place]);
  }

  /// Returns the number of documents that are too long, and are cut or skipped.
  long overlong() {
    return IntStream.range(0, order.length)
        .filter(place -> corpus.form.isOverlong(lengthAt(place)) && !isRefused(place))
        .count();
  }

  Slice slice(int place, int from, int to) {
    return new Slice(slabAt(place), (int) order[place], from, to);
  }

  /// In a batch of documents, those of one slab come together, so that a rank reads few slabs.
  List<Slice> row(int row) {
    Stream<Integer> places = IntStream.of(rows.get(row)).boxed();
    return (corpus.form.mode() == RowForm.Mode.BUDGET
            ? places.sorted(Comparator.comparingLong(place -> order[place]))
            : places)
        .map(place -> slice(place, 0, sizeAt(place)))
        .toList();
  }

  /// Returns the places that its documents take.
  long tokens() {
    return IntStream.range(0, order.length).mapToLong(place -> Math.max(0, sizeAt(place))).sum();
  }

  /// Returns how far it moves its lane: in tokens if documents lie end to end, and else in rows.
  long extent() {
    return corpus.form.mode() == RowForm.Mode.END_TO_END ? tokens() : rows();
  }
}
