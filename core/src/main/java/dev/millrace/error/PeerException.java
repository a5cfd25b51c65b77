package dev.millrace.error;

/// Another worker of a job has died, frozen, failed or never come. The message names it.
public final class PeerException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /// Makes an exception with a message that names the worker.
  public PeerException(String message) {
    super(message);
  }
}
