package dev.millrace.testing;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/// Collects what Millrace logs until it is closed.
public final class CapturedLog extends Handler implements AutoCloseable {
  private final Logger logger = Logger.getLogger("dev.millrace");
  private final Queue<String> messages = new ConcurrentLinkedQueue<>();

  public CapturedLog() {
    logger.addHandler(this);
  }

  public String text() {
    return String.join("\n", messages);
  }

  @Override
  public void publish(LogRecord record) {
    messages.add(record.getMessage());
  }

  @Override
  public void flush() {}

  @Override
  public void close() {
    logger.removeHandler(this);
  }
}
