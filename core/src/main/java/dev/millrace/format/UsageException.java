package dev.millrace.format;

import org.jspecify.annotations.Nullable;

/// An option is wrong, or does not apply to the data. The command line exits with status 2.
public final class UsageException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  public UsageException(String problem) {
    super(problem);
  }

  public static void atLeast(long least, @Nullable Number value, String option) {
    if (value != null && value.longValue() < least) {
      throw new UsageException(option + " must be " + least + " or more, but is " + value);
    }
  }
}
