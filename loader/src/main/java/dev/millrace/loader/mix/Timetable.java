package dev.millrace.loader.mix;

import dev.millrace.loader.columns.LoadOptions;
import java.util.List;
import java.util.stream.IntStream;

/// The epochs of a mix, and the source of each of their places.
///
/// @param length the number of places in an epoch
/// @param restarts whether each epoch begins all the sources anew, at place 0
/// @param schedules the first schedule, and the one that each reweighting has made of it
/// @param changes the place from which each of those differs from the one before
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Timetable(
    LoadOptions options,
    long length,
    boolean restarts,
    List<MixSchedule> schedules,
    long[] changes) {
  /// What one source has given so far.
  ///
  /// @param share its part of the rows or, where those are packed, of the tokens
  /// @param passes how many times it has been read through
  public record Progress(double share, double passes) {}

  public MixSchedule schedule() {
    return schedules.getLast();
  }

  /// Returns the number of batches in an epoch.
  public long steps() {
    return options.dropsLast ? length / options.batchSize : Math.ceilDiv(length, options.batchSize);
  }

  /// Returns the first place of a step that is counted through all the epochs.
  long placeOf(long step) {
    long each = Math.max(1, steps());
    return placeOf(step / each, step % each);
  }

  public long placeOf(long epoch, long step) {
    return (restarts ? 0 : Math.multiplyExact(epoch, length))
        + Math.min(length, step * options.batchSize);
  }

  /// Returns the number of the schedule that held when a source had given so many rows, and was
  /// about to give another.
  int inForceAt(int source, long taken) {
    int number = changes.length - 1;
    while (number > 0 && schedule().takenBefore(source, changes[number]) > taken) {
      number--;
    }
    return number;
  }

  /// Returns what each source has given before a step.
  ///
  /// @param amounts how much is in a row of each
  public List<Progress> progress(long epoch, long step, long[] sizes, double[] amounts) {
    long[] taken =
        IntStream.range(0, sizes.length)
            .mapToLong(source ->
                schedule().takenBefore(source, placeOf(epoch, step))
                    + (restarts ? epoch * schedule().takenBefore(source, length) : 0))
            .toArray();
    double all =
        IntStream.range(0, sizes.length)
            .mapToDouble(source -> taken[source] * amounts[source])
            .sum();
    return IntStream.range(0, sizes.length)
        .mapToObj(source ->
            new Progress(
                all == 0 ? 0 : taken[source] * amounts[source] / all,
                (double) taken[source] / Math.max(1, sizes[source])))
        .toList();
  }
}
