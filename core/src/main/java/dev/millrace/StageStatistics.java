package dev.millrace;

import dev.millrace.engine.stage.StageState;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;

/// What one stage of a running pipeline has done so far. Stages that were fused are one stage.
public final class StageStatistics {
  private final String name;
  private final long elements;
  private final long elapsed;
  private final long busy;
  private final long waiting;
  private final long mostBuffered;
  private final int parallelism;
  final Optional<String> speedAdvice;

  StageStatistics(StageState stage, long elapsed) {
    this.name = stage.name();
    this.elements = stage.elements();
    this.elapsed = elapsed;
    this.busy = stage.busyNanos();
    this.waiting = stage.waitNanos();
    this.mostBuffered = stage.mostBuffered();
    this.parallelism = stage.parallelism();
    this.speedAdvice = stage.speedAdvice();
  }

  /// Returns the stage's name.
  public String name() {
    return name;
  }

  /// Returns how many elements it has delivered.
  public long elements() {
    return elements;
  }

  /// Returns the elements for each second of the pass.
  public double rate() {
    return elements * 1e9 / Math.max(1, elapsed);
  }

  /// Returns the time that threads have spent in its own work, added up. That is its CPU time and
  /// any time in which its work was blocked, on I/O say, or had lost its core to another thread.
  public Duration busy() {
    return Duration.ofNanos(busy);
  }

  /// Returns the time that its consumer has waited for results that it was making on other threads.
  public Duration waiting() {
    return Duration.ofNanos(waiting);
  }

  /// Returns the most bytes that it has held at once, as estimated for the budget.
  public long mostBufferedBytes() {
    return mostBuffered;
  }

  /// Returns the most tasks or inner datasets that it has had under way at once.
  public int parallelism() {
    return parallelism;
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%s: %,d elements, %,.0f/s, busy %.2f s, waiting %.2f s, %,d bytes, parallelism %d",
        name,
        elements,
        rate(),
        busy / 1e9,
        waiting / 1e9,
        mostBuffered,
        parallelism);
  }
}
