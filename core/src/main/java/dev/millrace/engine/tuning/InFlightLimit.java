package dev.millrace.engine.tuning;

/// How much work a stage may have in flight: queued, running, or done and not yet taken.
///
/// The tuner has one rule. It doubles the limit when the consumer has to wait, the stage was held
/// back by this limit, and none of its tasks is waiting for a core. Such a stage is bound by
/// latency, or works in bursts, so more work in flight helps. `AsyncCursor` applies the rule.
public final class InFlightLimit {
  /// A wait of the consumer's counts only once it is this long.
  public static final long PATIENCE_NANOS = 2_000_000;

  private final int most;
  private volatile int current;

  private InFlightLimit(int initial, int most) {
    this.current = initial;
    this.most = most;
  }

  public static InFlightLimit fixed(int limit) {
    return new InFlightLimit(limit, limit);
  }

  public static InFlightLimit tuned(int initial, int most) {
    return new InFlightLimit(initial, Math.max(initial, most));
  }

  public int current() {
    return current;
  }

  public boolean canRise() {
    return current < most;
  }

  public void raise() {
    int now = current;
    current = (int) Math.min(most, 2L * now);
  }
}
