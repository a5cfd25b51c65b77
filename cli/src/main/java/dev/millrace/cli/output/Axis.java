package dev.millrace.cli.output;

import java.math.BigDecimal;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// The range of a chart in one direction, from one round tick to another.
///
/// @param step the distance between ticks: 1, 2 or 5 times a power of ten
record Axis(String name, BigDecimal step, long firstTick, long lastTick) {
  private static final int MOST_STEPS = 6;

  /// Returns an axis that covers `low` to `high`, with ticks at least `leastStep` apart.
  static Axis covering(String name, double low, double high, double leastStep) {
    double rough =
        Math.max(
            Math.max(leastStep, Math.max(Math.abs(low), Math.abs(high)) * 1e-6),
            high > low ? (high - low) / MOST_STEPS : Math.max(0.1, Math.abs(low) / 10));
    int power = (int) Math.floor(Math.log10(rough));
    BigDecimal step =
        Stream.of(1, 2, 5, 10)
            .map(digit -> BigDecimal.valueOf(digit).scaleByPowerOfTen(power))
            .filter(each -> each.doubleValue() >= rough * (1 - 1e-9))
            .findFirst()
            .orElseThrow();
    var first = (long) Math.floor(low / step.doubleValue());
    return new Axis(
        name, step, first, Math.max(first + 1, (long) Math.ceil(high / step.doubleValue())));
  }

  static Axis covering(String name, DoubleStream values) {
    DoubleSummaryStatistics range = values.filter(Double::isFinite).summaryStatistics();
    return range.getCount() == 0
        ? covering(name, 0, 1, 0)
        : covering(name, range.getMin(), range.getMax(), 0);
  }

  List<BigDecimal> ticks() {
    return LongStream.rangeClosed(firstTick, lastTick)
        .mapToObj(tick -> step.multiply(BigDecimal.valueOf(tick)).stripTrailingZeros())
        .toList();
  }

  /// Returns where a value lies, from 0 to 1.
  double shareOf(double value) {
    return (value / step.doubleValue() - (double) firstTick) / (double) (lastTick - firstTick);
  }
}
