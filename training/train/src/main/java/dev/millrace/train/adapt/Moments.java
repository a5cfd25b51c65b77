package dev.millrace.train.adapt;

import java.io.Serializable;

/// A running mean and standard deviation, by Welford's method.
public final class Moments implements Serializable {
  private static final long serialVersionUID = 1;

  private long count;
  private double mean;
  private double squares;

  public void add(double value) {
    double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }

  /// Adds all that `other` has seen, by Chan's formula.
  public void addAll(Moments other) {
    if (other.count == 0) {
      return;
    }
    double step = other.mean - mean;
    double share = (double) other.count / (count + other.count);
    squares += other.squares + step * step * count * share;
    mean += step * share;
    count += other.count;
  }

  public double mean() {
    return mean;
  }

  public double deviation() {
    return count == 0 ? 0 : Math.sqrt(squares / count);
  }

  /// Returns the deviation to divide by, which is 1 if the values do not vary.
  public double scale() {
    return (float) deviation() > 0 ? deviation() : 1;
  }

  /// Returns whether float32 would blur the values, as it does timestamps that lie close together.
  public boolean needsFloat64() {
    return Math.ulp((float) mean) > scale() / 1000;
  }
}
