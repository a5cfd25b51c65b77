package dev.millrace.train.adapt;

/// A running mean and standard deviation, by Welford's method.
public final class Moments {
  private long count;
  private double mean;
  private double squares;

  public void add(double value) {
    double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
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
