package dev.millrace.engine;

/// How much a stage may have in flight, and the tuner's one rule for raising it.
///
/// A stage is widened when its consumer has to wait although the stage had been held back by this
/// limit and none of its tasks is waiting for a core. Then more in flight would help: the stage is
/// bound by latency or works in bursts. [Ahead] sees those facts and keeps within the budget.
public final class Width {
  /// How long the consumer must wait before that counts.
  static final long PATIENCE_NANOS = 2_000_000;

  /// A stage that holds this much is not widened: by then it only keeps the collector busy.
  static final long MOST_BYTES = 64 << 20;

  private final int most;
  private volatile int limit;

  private Width(int limit, int most) {
    this.limit = limit;
    this.most = most;
  }

  public static Width fixed(int limit) {
    return new Width(limit, limit);
  }

  public static Width tuned(int initial, int most) {
    return new Width(initial, Math.max(initial, most));
  }

  public int limit() {
    return limit;
  }

  boolean canWiden() {
    return limit < most;
  }

  void widen() {
    int now = limit;
    limit = (int) Math.min(most, 2L * now);
  }
}
