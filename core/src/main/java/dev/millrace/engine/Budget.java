package dev.millrace.engine;

import dev.millrace.error.DataException;
import java.util.concurrent.atomic.AtomicLong;

/// The bytes that the buffers of one run take together.
///
/// Read-ahead gives way when the budget is spent. Buffers whose size decides the output, such as a
/// shuffle's, cannot give way, so they fail if they alone exceed it.
public final class Budget {
  private final long limit;
  private final AtomicLong ahead = new AtomicLong();
  private final AtomicLong held = new AtomicLong();

  Budget(long limit) {
    this.limit = limit;
  }

  boolean hasRoom(long bytes) {
    return used() + bytes <= limit;
  }

  void addAhead(long bytes) {
    ahead.addAndGet(bytes);
  }

  public long used() {
    return ahead.get() + held.get();
  }

  Holding holding(Stage owner, String stage, String cure) {
    return new Holding(owner, stage, cure);
  }

  /// What one buffer holds. One thread uses it at a time.
  public final class Holding implements AutoCloseable {
    private final Stage owner;
    private final String stage;
    private final String cure;
    private long bytes;

    private Holding(Stage owner, String stage, String cure) {
      this.owner = owner;
      this.stage = stage;
      this.cure = cure;
    }

    public void set(long now, long elements) {
      long total = held.addAndGet(now - bytes);
      owner.addBuffered(now - bytes);
      boolean grew = now > bytes;
      bytes = now;
      if (grew && total > limit) {
        throw new DataException(
            "the buffer does not fit in memory: its "
                + elements
                + " elements take about "
                + now
                + " bytes, and the budget for all buffers is "
                + limit
                + ". "
                + cure
                + ", or raise the budget (withMemoryBudget; by default half of -Xmx)",
            null,
            stage,
            null);
      }
    }

    @Override
    public void close() {
      set(0, 0);
    }
  }
}
