package dev.millrace.loader.mix;

import dev.millrace.Dataset;
import dev.millrace.OnEmpty;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.error.DataException;
import dev.millrace.loader.columns.LoadOptions;
import dev.millrace.loader.columns.Weight;
import dev.millrace.loader.counts.Ranks;
import dev.millrace.loader.counts.Search;
import dev.millrace.storage.paths.SplitWords;
import dev.millrace.tensor.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// The rules by which a loader's sources are mixed, and repeated, into epochs.
///
/// A source that ends begins again in a new order, and one that has not ended goes on in the next
/// epoch. A place is a row's number, counted through all the epochs.
public record Mixing(LoadOptions options) {
  /// A weight that moves is level in at most so many stages between two knots.
  private static final int STAGES_IN_A_RAMP = 1024;

  public Mixing {
    boolean moves =
        !options.reweightings.isEmpty()
            || options.sources.stream().anyMatch(source -> source.weight().knots().size() > 1);
    List<LoadOptions.Reweighting> changes = options.reweightings;
    if (!changes.equals(
        changes.stream()
            .sorted(
                Comparator.comparingLong(LoadOptions.Reweighting::epoch)
                    .thenComparingLong(LoadOptions.Reweighting::step))
            .toList())) {
      throw new IllegalArgumentException("the weights must be changed in the order of their steps");
    }
    if (options.stopsAtFirst && (moves || options.steps > 0)) {
      throw new IllegalArgumentException(
          "a mix that stops at the first end has no steps, and its weights cannot move or be changed");
    }
  }

  private int sources() {
    return options.sources.size();
  }

  private double[] peaks() {
    return sources() == 1
        ? new double[] {1}
        : options.sources.stream().mapToDouble(source -> source.weight().peak()).toArray();
  }

  /// Returns about which share of the rows a source has at most. It does not change when a run is
  /// reweighted.
  public double shareOf(int source) {
    return peaks()[source] / DoubleStream.of(peaks()).sum();
  }

  /// Returns whether an epoch is one pass over one source.
  public boolean isOnePass() {
    return sources() == 1 && options.steps == 0;
  }

  /// Scores can be compared only if each pass over held-out data has the same rows.
  public boolean givesEachRowOnce() {
    Set<SplitWords.Kind> part = SplitWords.in(options.part());
    return isOnePass()
        || (!options.stopsAtFirst
            && options.steps == 0
            && (options.readsHeldOut()
                || !(part.isEmpty() || part.contains(SplitWords.Kind.TRAIN))));
  }

  /// Identifies the mix in checkpoints. It leaves later weights out, so that the position at which
  /// they begin fits.
  public String id() {
    boolean isLevel =
        options.sources.stream().allMatch(source -> source.weight().knots().size() == 1);
    return (isLevel
            ? Arrays.toString(MixSchedule.sharesOfRest(peaks()))
            : options.sources.stream().map(source -> source.weight().id()).toList().toString())
        + (options.stopsAtFirst ? ", STOP" : "")
        + (options.steps > 0 ? ", " + options.steps + " steps" : "");
  }

  /// Returns the mix, of which a worker reads only its own rows.
  ///
  /// @param sizes gives each source's number of rows
  public Dataset<Row> of(List<Dataset<Row>> each, Function<Ranks, long[]> sizes) {
    return isOnePass()
        ? each.getFirst()
        : givesEachRowOnce()
            ? Dataset.sampleFrom(each, OnEmpty.CONTINUE, peaks())
            : Datasets.of(new DividedMix(each.stream().map(Datasets::plan).toList(), this, sizes));
  }

  /// Returns the epochs of sources with so many rows, which are weighed by their rows.
  public Timetable timetable(long[] sizes) {
    return timetable(sizes, byRows(sizes));
  }

  /// Returns the amounts that weigh sources by their rows.
  public static double[] byRows(long[] sizes) {
    return DoubleStream.generate(() -> 1).limit(sizes.length).toArray();
  }

  /// Returns the epochs of sources with so many rows. With `steps`, those need not be known.
  ///
  /// @param amounts how much of what the weights weigh is in a row of each source
  public Timetable timetable(long[] sizes, double[] amounts) {
    long all =
        options.steps > 0
            ? Math.multiplyExact(options.steps, options.batchSize)
            : LongStream.of(sizes).sum();
    if (givesEachRowOnce()) {
      return new Timetable(
          options,
          all,
          true,
          List.of(MixSchedule.level(LongStream.of(sizes).asDoubleStream().toArray())),
          new long[1]);
    }
    List<Weight> first =
        sources() == 1
            ? List.of(Weight.of(1))
            : options.sources.stream().map(LoadOptions.Weighted::weight).toList();
    if (options.stopsAtFirst) {
      MixSchedule schedule = MixSchedule.level(weightsAt(0, first, amounts));
      long length =
          Search.first(
              all,
              places ->
                  IntStream.range(0, sizes.length)
                      .anyMatch(
                          source -> schedule.takenBefore(source, places + 1) > sizes[source]));
      return new Timetable(options, length, true, List.of(schedule), new long[1]);
    }
    var plain = new Timetable(options, all, false, List.of(), new long[0]);
    var levels = new TreeMap<Long, MixSchedule.Level>();
    var schedules = new ArrayList<MixSchedule>();
    List<LoadOptions.Reweighting> history =
        Stream.concat(
                Stream.of(new LoadOptions.Reweighting(0, 0, first)), options.reweightings.stream())
            .toList();
    for (LoadOptions.Reweighting change : history) {
      long from = change.epoch() * plain.steps() + change.step();
      levels.tailMap(plain.placeOf(from)).clear();
      long[] borders = bordersFrom(from, change.weights());
      for (int i = 0; i < borders.length; i++) {
        double middle =
            i + 1 < borders.length ? (borders[i] + borders[i + 1] - 1) / 2.0 : borders[i];
        long place = plain.placeOf(borders[i]);
        levels.put(
            place, new MixSchedule.Level(place, weightsAt(middle, change.weights(), amounts)));
      }
      schedules.add(new MixSchedule(List.copyOf(levels.values())));
    }
    return new Timetable(
        options,
        all,
        false,
        schedules,
        history.stream()
            .mapToLong(change -> plain.placeOf(change.epoch() * plain.steps() + change.step()))
            .toArray());
  }

  /// Returns the steps, from `first`, at which a stage begins.
  private static long[] bordersFrom(long first, List<Weight> weights) {
    long[] knots =
        LongStream.concat(
                LongStream.of(first),
                weights.stream()
                    .flatMap(weight -> weight.knots().stream())
                    .mapToLong(Weight.Knot::step)
                    .filter(step -> step > first))
            .sorted()
            .distinct()
            .toArray();
    LongStream.Builder borders = LongStream.builder();
    for (int i = 0; i + 1 < knots.length; i++) {
      long stride = Math.ceilDiv(knots[i + 1] - knots[i], STAGES_IN_A_RAMP);
      for (long step = knots[i]; step < knots[i + 1]; step += stride) {
        borders.add(step);
      }
    }
    return borders.add(knots[knots.length - 1]).build().toArray();
  }

  private static double[] weightsAt(double step, List<Weight> weights, double[] amounts) {
    double[] level =
        IntStream.range(0, amounts.length)
            .mapToDouble(source -> weights.get(source).at(step) / amounts[source])
            .toArray();
    if (DoubleStream.of(level).sum() == 0) {
      throw new IllegalArgumentException(
          "the weights of all the sources are 0 at step " + (long) step);
    }
    return level;
  }

  public static DataException empty(int source) {
    return new DataException(
        "source "
            + (source + 1)
            + " of the mix has no rows, so its weight cannot hold; leave it out");
  }
}
