package dev.millrace.format;

import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import dev.millrace.error.Origin;

/// Some rows of a [Block] cannot be read. Each counts as one error, and keeps its place.
public final class BadRows extends Exception {
  private static final long serialVersionUID = 1;

  private final long count;

  /// Reports `count` rows. If `failure` has no origin, each row is named by its own.
  public BadRows(long count, DataException failure) {
    super(failure);
    this.count = count;
  }

  /// Returns the number of rows, which is 1 or more.
  public long count() {
    return count;
  }

  /// Returns the failure of one of the rows.
  public DataException at(Origin row, String stage) {
    var failure = (DataException) requireNonNull(getCause());
    return new DataException(
        failure.problem(),
        failure.origin().orElse(row),
        failure.stage().orElse(stage),
        failure.getCause());
  }

  BadRows withCount(long other) {
    return new BadRows(other, (DataException) requireNonNull(getCause()));
  }
}
