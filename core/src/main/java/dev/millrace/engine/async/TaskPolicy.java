package dev.millrace.engine.async;

import dev.millrace.engine.plan.Concurrency;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.stage.StageState;
import dev.millrace.engine.tuning.InFlightLimit;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/// Where and how the tasks of an [AsyncCursor] run.
///
/// @param mayBlock whether tasks may wait, so that each needs a virtual thread and must stay off
///   the CPU pool
/// @param permits limits how many tasks run at once, or is null
/// @param ordered whether results are delivered in the order of their inputs
/// @param inFlight limits how many tasks are queued, running or not yet taken
public record TaskPolicy(
    boolean mayBlock, @Nullable Semaphore permits, boolean ordered, InFlightLimit inFlight) {
  /// Enough calls for a function that waits 100 times as long as it computes.
  private static final int MOST_CALLS_PER_CORE = 128;

  /// Returns the bytes in flight at which the limit is no longer raised. Tasks that wait gain from
  /// many at once. For other stages, more would only keep the garbage collector busy.
  long mostBytes() {
    return mayBlock ? 64 << 20 : 8 << 20;
  }

  /// Returns the policy for a stage that only queues chunks, and has no tasks.
  public static TaskPolicy queueOnly(InFlightLimit inFlight) {
    return new TaskPolicy(false, null, true, inFlight);
  }

  /// Returns the policy for a stage whose tasks call a function. Two tasks are in flight for each
  /// that can run, so that no core waits for the next one.
  public static TaskPolicy of(Context context, Concurrency concurrency, boolean mayBlock) {
    StageState stage = context.stage();
    int calls = concurrency.calls();
    if (calls > 0) {
      return new TaskPolicy(
          true,
          stage.limits().parallelCalls(calls),
          concurrency.ordered(),
          stage.inFlightLimit(() -> InFlightLimit.fixed(2 * Math.min(calls, 1 << 20) + 2)));
    }
    int cores = context.settings().pool().threads();
    return new TaskPolicy(
        mayBlock,
        mayBlock ? new Semaphore(MOST_CALLS_PER_CORE * cores) : null,
        concurrency.ordered(),
        stage.inFlightLimit(() ->
            InFlightLimit.tuned(2 * cores + 1, (mayBlock ? 2 * MOST_CALLS_PER_CORE : 3) * cores)));
  }
}
