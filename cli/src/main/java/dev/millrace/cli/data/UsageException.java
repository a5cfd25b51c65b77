package dev.millrace.cli.data;

import org.jspecify.annotations.Nullable;

/// The command line is wrong, which is exit status 2.
public final class UsageException extends RuntimeException {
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
