package dev.millrace.release;

import java.util.function.Supplier;

/// Asks for readers that choose files and columns as release 0.1.0 did, since a run that it began
/// must go on with those.
public final class FirstRelease {
  private static final ScopedValue<Boolean> ASKED = ScopedValue.newInstance();

  private FirstRelease() {}

  /// Runs code that makes a CSV reader or an image folder, with the rules of 0.1.0 if `asked`.
  public static <T> T when(boolean asked, Supplier<T> making) {
    return ScopedValue.where(ASKED, asked).call(making::get);
  }

  public static boolean isAsked() {
    return ASKED.orElse(false);
  }
}
