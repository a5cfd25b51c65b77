package dev.millrace.train;

import java.util.function.LongToDoubleFunction;

/// The learning rate at each step. It is immutable, and its kinds are Keras'.
public final class Schedule {
  /// Checkpoints store this text, so it must never change for the same schedule.
  final String id;

  private final LongToDoubleFunction rate;

  private Schedule(String id, LongToDoubleFunction rate) {
    this.id = id;
    this.rate = rate;
  }

  /// Returns a schedule of your own, which is given the number of steps that have been taken. A
  /// checkpoint knows it by `name`.
  public static Schedule of(String name, LongToDoubleFunction rate) {
    return new Schedule(name, rate);
  }

  /// Returns the same rate at every step.
  public static Schedule constant(double rate) {
    Optimizer.requirePositive(rate, "the learning rate");
    return new Schedule(String.valueOf(rate), _ -> rate);
  }

  /// Returns a rate that falls from `initial` to 0 along half a cosine, over `steps` steps.
  public static Schedule cosineDecay(double initial, long steps) {
    Optimizer.requirePositive(initial, "the learning rate");
    Optimizer.requirePositive((double) steps, "the number of steps");
    return new Schedule(
        "cosineDecay(" + initial + ", " + steps + ")",
        step -> initial * (1 + StrictMath.cos(Math.PI * Math.min(step, steps) / steps)) / 2);
  }

  /// Returns a rate that is smoothly multiplied by `factor` every `steps` steps.
  public static Schedule exponentialDecay(double initial, long steps, double factor) {
    Optimizer.requirePositive(initial, "the learning rate");
    Optimizer.requirePositive((double) steps, "the number of steps");
    Optimizer.requirePositive(factor, "the factor");
    return new Schedule(
        "exponentialDecay(" + initial + ", " + steps + ", " + factor + ")",
        step -> initial * StrictMath.pow(factor, (double) step / steps));
  }

  /// Returns a rate that rises evenly from 0 for `steps` steps, and then starts this schedule.
  public Schedule withWarmup(long steps) {
    Optimizer.requirePositive((double) steps, "the number of steps");
    return new Schedule(
        id + " after " + steps, step -> step < steps ? at(0) * step / steps : at(step - steps));
  }

  /// Returns the rate of the step that follows `taken` steps.
  public double at(long taken) {
    double value = rate.applyAsDouble(taken);
    if (!(value >= 0 && Double.isFinite(value))) {
      throw new IllegalArgumentException(
          "the schedule " + id + " gives " + value + " after " + taken + " steps");
    }
    return value;
  }

  @Override
  public String toString() {
    return id;
  }
}
