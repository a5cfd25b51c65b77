package dev.millrace.engine.memory;

import dev.millrace.engine.stage.StageState;
import dev.millrace.error.DataException;
import java.util.concurrent.atomic.AtomicLong;

/// The bytes that all the buffers of one pass may take together.
///
/// When the budget is spent, stages read less far ahead. A buffer whose size decides the output,
/// such as a shuffle's, cannot shrink. So the pass fails if such buffers alone exceed the budget.
public final class Budget {
  private final long limit;
  private final AtomicLong ahead = new AtomicLong();
  private final AtomicLong held = new AtomicLong();

  public Budget(long limit) {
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

  /// Opens the account of a buffer that cannot shrink.
  ///
  /// @param fix what the user can do if the buffer does not fit
  public Holding holding(StageState owner, String stage, String fix) {
    return new Holding(owner, stage, fix);
  }

  /// What one buffer holds. One thread uses it at a time.
  public final class Holding implements AutoCloseable {
    private final StageState owner;
    private final String stage;
    private final String fix;
    private long bytes;

    private Holding(StageState owner, String stage, String fix) {
      this.owner = owner;
      this.stage = stage;
      this.fix = fix;
    }

    /// Holds `now` bytes of something that could be made again, unless all buffers would then take
    /// over half the budget. In that case it holds no more than before, and returns false.
    public boolean keep(long now) {
      boolean fits = held.get() + now - bytes <= limit / 2;
      change(fits ? now : Math.min(now, bytes));
      return fits;
    }

    private long change(long now) {
      long more = now - bytes;
      bytes = now;
      owner.addBuffered(more);
      return held.addAndGet(more);
    }

    public void set(long now, long elements) {
      boolean grew = now > bytes;
      long total = change(now);
      if (grew && total > limit) {
        throw new DataException(
            "the buffer does not fit in memory: its "
                + elements
                + " elements take about "
                + now
                + " bytes, and the budget for all buffers is "
                + limit
                + ". "
                + fix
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
