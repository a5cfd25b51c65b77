package dev.millrace.operator;

import dev.millrace.engine.Context;
import dev.millrace.engine.Width;
import dev.millrace.engine.Workers;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/// What a user has allowed a stage's function.
///
/// @param calls how many calls may run at once, or 0 to leave that to the tuner
public record Concurrency(boolean parallel, int calls, boolean ordered) {
  public static final Concurrency SEQUENTIAL = new Concurrency(false, 1, true);
  public static final Concurrency TUNED = new Concurrency(true, 0, true);

  /// Enough calls in flight for a function that waits 100 times as long as it computes.
  private static final int MOST_PER_CORE = 128;

  public Workers workers(Context context, boolean mayBlock) {
    return new Workers(
        mayBlock || calls > 0,
        mayBlock && calls == 0
            ? new Semaphore(MOST_PER_CORE * context.settings().pool().threads())
            : permits(),
        ordered);
  }

  @Nullable Semaphore permits() {
    return calls > 0 ? new Semaphore(calls, true) : null;
  }

  /// Returns the width in tasks: two for each that can run, so that none waits for the feeder.
  public Width width(Context context, boolean mayBlock) {
    int cores = context.settings().pool().threads();
    return context
        .stage()
        .width(() ->
            calls > 0
                ? Width.fixed(2 * Math.min(calls, 1 << 20) + 2)
                : Width.tuned(2 * cores + 1, (mayBlock ? 2 * MOST_PER_CORE : 3) * cores));
  }

  String suffix() {
    return ordered ? "" : " unordered";
  }
}
