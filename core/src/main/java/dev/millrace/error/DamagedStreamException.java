package dev.millrace.error;

import java.io.IOException;

/// The bytes of a file are not what its compression or encoding allows.
public final class DamagedStreamException extends IOException {
  private static final long serialVersionUID = 1;

  /// Makes an exception that says what is wrong. The reader adds the file and the place.
  public DamagedStreamException(String problem) {
    super(problem);
  }
}
