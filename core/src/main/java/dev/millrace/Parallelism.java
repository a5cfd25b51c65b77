package dev.millrace;

import dev.millrace.engine.plan.Concurrency;

/// Declares that a function is thread-safe, and says how many calls may run at once.
///
/// Parallelism changes only the speed, never the output, unless it is [#unordered].
public final class Parallelism {
  /// Lets Millrace choose, and raise the number of calls while that shortens the consumer's wait.
  public static final Parallelism AUTOTUNE = new Parallelism(Concurrency.TUNED);

  final Concurrency concurrency;

  private Parallelism(Concurrency concurrency) {
    this.concurrency = concurrency;
  }

  /// Allows at most `calls` calls at once.
  public static Parallelism of(int calls) {
    Checks.atLeast(1, calls, "the number of parallel calls");
    return new Parallelism(new Concurrency(true, calls, true));
  }

  /// Also lets results go on as they become ready. The order then differs from run to run.
  public Parallelism unordered() {
    return new Parallelism(new Concurrency(true, concurrency.calls(), false));
  }

  @Override
  public String toString() {
    return (concurrency.calls() == 0 ? "AUTOTUNE" : String.valueOf(concurrency.calls()))
        + (concurrency.ordered() ? "" : " unordered");
  }
}
