package dev.millrace.engine.plan;

/// How many calls of a stage's function the user allows at once.
///
/// @param parallel whether calls run ahead on other threads, even if `calls` is 1
/// @param calls the most calls at once, or 0 to let the tuner decide
/// @param ordered whether results must keep the order of their inputs
public record Concurrency(boolean parallel, int calls, boolean ordered) {
  public static final Concurrency SEQUENTIAL = new Concurrency(false, 1, true);
  public static final Concurrency TUNED = new Concurrency(true, 0, true);
}
