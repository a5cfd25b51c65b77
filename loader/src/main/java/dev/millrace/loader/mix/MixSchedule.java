package dev.millrace.loader.mix;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/// Says which source of a mix gives each element, so that the weights hold in every stretch. It is
/// part of the stored format.
///
/// The first source takes its share of all the places, evenly spaced. The second takes its share of
/// the places that are left, and so on. So the elements that each has given before any place can be
/// computed, and need not be counted. Weights that move are level within short stages, and each
/// stage goes on with the fractions that the last has left.
public final class MixSchedule {
  /// The weights from a place on.
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Level(long start, double[] weights) {}

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Stage(Level level, double[] sharesOfRest, double[] fractions, long[] before) {
    long taken(int source, long places) {
      return (long) (places * sharesOfRest[source] + fractions[source]);
    }

    /// Returns the stage that follows this one.
    Stage then(Level next) {
      double[] carried = fractions.clone();
      long[] given = before.clone();
      long left = next.start - level.start;
      for (int source = 0; source < given.length; source++) {
        long taken = taken(source, left);
        carried[source] += left * sharesOfRest[source] - taken;
        carried[source] = Math.clamp(carried[source], 0, 1 - 0x1p-20);
        given[source] += taken;
        left -= taken;
      }
      return new Stage(next, MixSchedule.sharesOfRest(next.weights), carried, given);
    }
  }

  private final List<Stage> stages = new ArrayList<>();
  private final long[] starts;

  /// Takes levels in order, of which the first starts at 0. Each has some weight above 0.
  MixSchedule(List<Level> levels) {
    Level first = levels.getFirst();
    var halves = new double[first.weights.length];
    Arrays.fill(halves, 0.5);
    stages.add(new Stage(first, sharesOfRest(first.weights), halves, new long[halves.length]));
    levels.stream().skip(1).forEach(level -> stages.add(stages.getLast().then(level)));
    starts = levels.stream().mapToLong(Level::start).toArray();
  }

  static MixSchedule level(double[] weights) {
    return new MixSchedule(List.of(new Level(0, weights)));
  }

  static double[] sharesOfRest(double[] weights) {
    var shares = new double[weights.length];
    double rest = 0;
    for (int i = weights.length - 1; i >= 0; i--) {
      rest += weights[i];
      shares[i] = rest == 0 ? 1 : weights[i] / rest;
    }
    return shares;
  }

  private Stage stageAt(long place) {
    int found = starts.length == 1 ? 0 : Arrays.binarySearch(starts, place);
    return stages.get(found >= 0 ? found : -found - 2);
  }

  public int sourceAt(long place) {
    Stage stage = stageAt(place);
    int source = 0;
    for (long left = place - stage.level.start; source < stage.before.length - 1; source++) {
      long before = stage.taken(source, left);
      if (stage.taken(source, left + 1) > before) {
        break;
      }
      left -= before;
    }
    return source;
  }

  /// Returns how many elements one source gives to the first `places`.
  public long takenBefore(int source, long places) {
    Stage stage = stageAt(places);
    long left = places - stage.level.start;
    for (int earlier = 0; earlier < source; earlier++) {
      left -= stage.taken(earlier, left);
    }
    return stage.before[source] + stage.taken(source, left);
  }

  /// Like [#takenBefore], but a source whose weight ends at 0 then takes every place. So each of
  /// its passes has an end, which an order can be planned for.
  long plannedBefore(int source, long places) {
    Level last = stages.getLast().level;
    return takenBefore(source, places)
        + (last.weights[source] == 0 ? Math.max(0, places - last.start) : 0);
  }
}
