package dev.millrace;

import static java.util.stream.Collectors.joining;

import dev.millrace.engine.plan.Iteration;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/// A snapshot of a pass: what each stage has done, and which one limits the rate. See
/// [DatasetIterator#statistics].
public final class Statistics {
  /// A consumer that waits less than this is itself the limit.
  private static final double NEGLIGIBLE_WAIT = 0.05;

  private final List<StageStatistics> stages;
  private final long elapsed;
  private final long asking;
  private final int cores;

  Statistics(Iteration<?> pass) {
    this.elapsed = Math.max(1, pass.elapsedNanos());
    this.stages = pass.stages().stream().map(stage -> new StageStatistics(stage, elapsed)).toList();
    this.asking = pass.askingNanos();
    this.cores = pass.cores();
  }

  /// Returns the stages as they run, after rewrites, sources first.
  public List<StageStatistics> stages() {
    return stages;
  }

  /// Returns the time since the pass began or, once it has ended, its length.
  public Duration elapsed() {
    return Duration.ofNanos(elapsed);
  }

  /// Returns the share of that time, from 0 to 1, that the consumer has waited for elements.
  public double consumerWait() {
    return Math.min(1, (double) asking / elapsed);
  }

  /// Returns the stage that limits the rate, or empty if the consumer does. It is the one whose
  /// threads are the busiest.
  public Optional<StageStatistics> bottleneck() {
    return consumerWait() < NEGLIGIBLE_WAIT
        ? Optional.empty()
        : stages.stream()
            .max(
                Comparator.comparingDouble(
                    stage -> (double) stage.busy().toNanos() / stage.parallelism()));
  }

  /// Names the bottleneck and its fix, in a sentence or two for people.
  public String diagnosis() {
    return bottleneck()
        .map(stage ->
            "The bottleneck is "
                + stage.name()
                + ". "
                + stage.speedAdvice.orElseGet(() -> generalAdvice(stage)))
        .orElse("The pipeline keeps up: its consumer is the bottleneck.");
  }

  private String generalAdvice(StageStatistics stage) {
    if (stage.parallelism() >= cores) {
      return "It already runs on all "
          + cores
          + " core(s); cache its result for later epochs, or add cores.";
    }
    return "It shares a thread with the stages around it; put prefetch() after it.";
  }

  @Override
  public String toString() {
    return stages.stream()
        .map(StageStatistics::toString)
        .collect(joining("\n", "", "\n" + diagnosis()));
  }
}
