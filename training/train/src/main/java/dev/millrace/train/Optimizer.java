package dev.millrace.train;

import static java.util.Objects.requireNonNull;

import dev.millrace.train.engine.graph.UpdateRule;

/// How weights follow their gradients. It is an immutable description, with Keras' defaults.
public final class Optimizer {

  private final boolean adam;
  private final Schedule schedule;
  private final float momentum;
  private final float weightDecay;
  private final float largestNorm;
  private final float largestValue;

  private Optimizer(
      boolean adam,
      Schedule schedule,
      double momentum,
      double weightDecay,
      double largestNorm,
      double largestValue) {
    this.adam = adam;
    this.schedule = schedule;
    this.momentum = (float) momentum;
    this.weightDecay = (float) weightDecay;
    this.largestNorm = (float) largestNorm;
    this.largestValue = (float) largestValue;
  }

  static void requirePositive(double value, String what) {
    if (!(value > 0 && Double.isFinite(value))) {
      throw new IllegalArgumentException(what + " must be above 0, but is " + value);
    }
  }

  /// Returns Adam with a learning rate of 0.001.
  public static Optimizer adam() {
    return adam(0.001);
  }

  /// Returns Adam.
  public static Optimizer adam(double learningRate) {
    return new Optimizer(true, Schedule.constant(learningRate), 0, 0, 0, 0);
  }

  /// Returns Adam that first shrinks each weight by `weightDecay` times the learning rate.
  public static Optimizer adamW(double learningRate, double weightDecay) {
    requirePositive(weightDecay, "the weight decay");
    return new Optimizer(true, Schedule.constant(learningRate), 0, weightDecay, 0, 0);
  }

  /// Returns plain gradient descent.
  public static Optimizer sgd(double learningRate) {
    return sgd(learningRate, 0);
  }

  /// Returns gradient descent with a `momentum` from 0 to below 1.
  public static Optimizer sgd(double learningRate, double momentum) {
    if (!(momentum >= 0 && momentum < 1)) {
      throw new IllegalArgumentException(
          "the momentum must be from 0 to below 1, but is " + momentum);
    }
    return new Optimizer(false, Schedule.constant(learningRate), momentum, 0, 0, 0);
  }

  /// Takes the learning rate from `rates`.
  public Optimizer withSchedule(Schedule rates) {
    return new Optimizer(
        adam, requireNonNull(rates), momentum, weightDecay, largestNorm, largestValue);
  }

  /// Scales the global batch's gradients down so that the norm of all together is at most `norm`,
  /// as Keras' `global_clipnorm` does.
  public Optimizer withClipNorm(double norm) {
    requirePositive(norm, "the norm");
    return new Optimizer(adam, schedule, momentum, weightDecay, norm, largestValue);
  }

  /// Keeps each value of the global batch's gradients within `value` of 0.
  public Optimizer withClipValue(double value) {
    requirePositive(value, "the value");
    return new Optimizer(adam, schedule, momentum, weightDecay, largestNorm, value);
  }

  UpdateRule rule() {
    return new UpdateRule(
        adam, schedule.id, schedule::at, momentum, weightDecay, largestNorm, largestValue);
  }

  @Override
  public String toString() {
    return rule().id();
  }
}
