package dev.millrace.engine;

import java.io.IOException;
import java.util.Optional;

/// A stage's claim on the byte budget, for its own work and the read-ahead of the streams that it
/// opens. It reaches those as a scoped value, so that a storage's interface need not know of
/// pipelines.
public record Allowance(Budget budget, Stage stage) {
  private static final ScopedValue<Optional<Allowance>> CURRENT = ScopedValue.newInstance();

  /// Returns the allowance of the stage that is opening a file to stream it, if one is.
  public static Optional<Allowance> current() {
    return CURRENT.orElse(Optional.empty());
  }

  public static Allowance of(Context context) {
    return new Allowance(context.budget(), context.stage());
  }

  /// Runs code that opens a file to stream it on this allowance.
  public <T> T within(ScopedValue.CallableOp<T, IOException> opening) throws IOException {
    return ScopedValue.where(CURRENT, Optional.of(this)).call(opening);
  }

  /// Runs code that looks only at the start of a file.
  public static <T> T without(ScopedValue.CallableOp<T, IOException> looking) throws IOException {
    return ScopedValue.where(CURRENT, Optional.empty()).call(looking);
  }

  public boolean hasRoom(long bytes) {
    return budget.hasRoom(bytes);
  }

  /// Counts bytes as held or, if negative, as freed.
  public void charge(long bytes) {
    budget.addAhead(bytes);
    stage.addBuffered(bytes);
  }
}
