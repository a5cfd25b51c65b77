package dev.millrace.parquet.page;

/// Some rows of a row group cannot be read.
public final class DamagedRows extends Exception {
  private static final long serialVersionUID = 1;

  /// The first such row, and the row after the last.
  public final long from;

  public final long to;

  public DamagedRows(String problem, long from, long to, Throwable cause) {
    super(problem, cause);
    this.from = from;
    this.to = to;
  }
}
