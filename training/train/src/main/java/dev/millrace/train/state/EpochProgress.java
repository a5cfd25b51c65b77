package dev.millrace.train.state;

import java.util.Map;

/// Where training stands after a step.
///
/// @param epoch the epoch's number, from 1
/// @param step how many steps have been taken in all epochs
/// @param nanos the time of this epoch's steps
/// @param waitNanos the part of that time that was spent waiting for input
/// @param score the score of this epoch's steps
public record EpochProgress(long epoch, long step, long nanos, long waitNanos, ScoreSums score) {
  public static EpochProgress start(long epoch, long step) {
    return new EpochProgress(epoch, step, 0, 0, ScoreSums.NONE);
  }

  /// Returns the progress after one more step.
  public EpochProgress plus(ScoreSums ofStep, long stepNanos, long stepWaitNanos) {
    return new EpochProgress(
        epoch, step + 1, nanos + stepNanos, waitNanos + stepWaitNanos, score.plus(ofStep));
  }

  /// Returns the share of the time, from 0 to 1, that was spent waiting for input.
  public double inputWait() {
    return (double) waitNanos / Math.max(1, nanos);
  }

  /// Returns this with the metrics that are known at an epoch's end.
  public EpochProgress withResults(Map<String, Double> results) {
    return new EpochProgress(epoch, step, nanos, waitNanos, score.withResults(results));
  }
}
