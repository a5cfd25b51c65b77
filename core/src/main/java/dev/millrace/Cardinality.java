package dev.millrace;

import dev.millrace.engine.plan.Plan;
import java.util.OptionalLong;

/// How many elements a dataset has, as far as its plan tells.
public final class Cardinality {
  private final long count;

  Cardinality(long count) {
    this.count = count;
  }

  /// Returns the number of elements, if it is known and finite.
  public OptionalLong count() {
    return count < 0 ? OptionalLong.empty() : OptionalLong.of(count);
  }

  /// Returns whether the dataset is known never to end.
  public boolean isInfinite() {
    return count == Plan.INFINITE;
  }

  @Override
  public String toString() {
    return count >= 0 ? String.valueOf(count) : isInfinite() ? "infinite" : "unknown";
  }
}
