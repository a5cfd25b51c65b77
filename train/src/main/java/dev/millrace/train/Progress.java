package dev.millrace.train;

import java.time.Duration;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/// Where training stands after a step. Times and scores are those of the epoch so far.
public final class Progress {
  private final long epoch;
  private final long step;
  private final Score score;
  private final long nanos;
  private final long waitNanos;

  Progress(long epoch, long step, Score score, long nanos, long waitNanos) {
    this.epoch = epoch;
    this.step = step;
    this.score = score;
    this.nanos = nanos;
    this.waitNanos = waitNanos;
  }

  static Progress start(long epoch, long step) {
    return new Progress(epoch, step, Score.NONE, 0, 0);
  }

  /// Returns the progress after one more step.
  Progress plus(Score more, long moreNanos, long moreWaitNanos) {
    return new Progress(
        epoch, step + 1, score.plus(more), nanos + moreNanos, waitNanos + moreWaitNanos);
  }

  double[] numbers() {
    return DoubleStream.concat(
            LongStream.of(epoch, step, nanos, waitNanos).asDoubleStream(),
            DoubleStream.of(score.numbers()))
        .toArray();
  }

  static Progress ofNumbers(double[] numbers) {
    return new Progress(
        (long) numbers[0],
        (long) numbers[1],
        Score.ofNumbers(numbers, 4),
        (long) numbers[2],
        (long) numbers[3]);
  }

  /// Returns the epoch's number, from 1.
  public long epoch() {
    return epoch;
  }

  /// Returns how many steps the trainer has taken in all.
  public long step() {
    return step;
  }

  /// Returns the score on the training examples, each as the model stood when it met them.
  public Score score() {
    return score;
  }

  /// Returns the time that the epoch's steps have taken.
  public Duration elapsed() {
    return Duration.ofNanos(nanos);
  }

  /// Returns the share of that time, from 0 to 1, that was spent waiting for input.
  public double inputWait() {
    return (double) waitNanos / Math.max(1, nanos);
  }

  @Override
  public String toString() {
    return "epoch " + epoch + ", step " + step + ": " + score;
  }
}
