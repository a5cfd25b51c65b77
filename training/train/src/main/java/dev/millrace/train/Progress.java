package dev.millrace.train;

import dev.millrace.train.state.EpochProgress;
import java.time.Duration;

/// Where training stands after a step. Times and scores are those of the epoch so far.
public final class Progress {
  private final EpochProgress state;
  private final Score score;

  Progress(EpochProgress state) {
    this.state = state;
    this.score = new Score(state.score());
  }

  /// Returns the epoch's number, from 1.
  public long epoch() {
    return state.epoch();
  }

  /// Returns how many steps the trainer has taken in all.
  public long step() {
    return state.step();
  }

  /// Returns the score on the training examples, each as the model stood when it met them.
  public Score score() {
    return score;
  }

  /// Returns the time that the epoch's steps have taken.
  public Duration elapsed() {
    return Duration.ofNanos(state.nanos());
  }

  /// Returns the share of that time, from 0 to 1, that was spent waiting for input.
  public double inputWait() {
    return state.inputWait();
  }

  @Override
  public String toString() {
    return "epoch " + epoch() + ", step " + step() + ": " + score;
  }
}
