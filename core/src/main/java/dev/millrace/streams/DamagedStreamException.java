package dev.millrace.streams;

import java.io.IOException;

/// The bytes of a file are not what its compression or encoding allows.
public final class DamagedStreamException extends IOException {
  private static final long serialVersionUID = 1;

  public DamagedStreamException(String problem) {
    super(problem);
  }
}
