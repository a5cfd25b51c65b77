package dev.millrace.auto.survey;

import dev.millrace.engine.random.Keys;
import java.io.Serializable;

/// Estimates the number of different values within about 3%, by HyperLogLog. It is meant for
/// thousands of them, or more.
final class DistinctEstimate implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int BITS = 10;
  private static final double BIAS = 0.7213 / (1 + 1.079 / (1 << BITS));

  private final byte[] longestRuns = new byte[1 << BITS];

  void add(Object value) {
    long hash =
        Keys.mix(
            0,
            value instanceof Number number
                ? Double.doubleToLongBits(number.doubleValue())
                : value.hashCode());
    int register = (int) (hash >>> (Long.SIZE - BITS));
    longestRuns[register] =
        (byte) Math.max(longestRuns[register], Long.numberOfTrailingZeros(hash) + 1);
  }

  void addAll(DistinctEstimate other) {
    for (int i = 0; i < longestRuns.length; i++) {
      longestRuns[i] = (byte) Math.max(longestRuns[i], other.longestRuns[i]);
    }
  }

  long get() {
    double sum = 0;
    for (byte run : longestRuns) {
      sum += Math.scalb(1.0, -run);
    }
    return Math.round(BIAS * longestRuns.length * longestRuns.length / sum);
  }
}
