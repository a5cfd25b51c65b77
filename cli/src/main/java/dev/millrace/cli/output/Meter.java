package dev.millrace.cli.output;

import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/// Shows the progress of long work: a bar on a screen, and otherwise a plain line now and then.
public final class Meter implements AutoCloseable {
  private static final int BAR_WIDTH = 16;

  private final Terminal terminal;
  private final String unit;
  private final long total;
  private final long began = System.nanoTime();
  private final long interval;
  private long due;
  private long count;
  private long first;

  /// Starts a meter. `total` is 0 if it is not known.
  public Meter(Terminal terminal, String unit, long total) {
    this.terminal = terminal;
    this.unit = unit;
    this.total = total;
    this.interval = TimeUnit.MILLISECONDS.toNanos(terminal.isInteractive() ? 200 : 10_000);
    this.due = began + interval;
  }

  /// Leaves out work that an earlier run has done.
  public void startAt(long done) {
    count = done;
    first = done;
  }

  public void add(long more) {
    add(more, () -> "");
  }

  /// Counts `more`, and asks for `detail` only if something is to be shown.
  public void add(long more, Supplier<String> detail) {
    count += more;
    long now = System.nanoTime();
    if (now - due < 0) {
      return;
    }
    due = now + interval;
    double rate = (count - first) * 1e9 / (now - began);
    String line = String.format(Locale.ROOT, "%,d %s, %,.0f/s", count, unit, rate);
    if (total > 0) {
      double share = Math.min(1, (double) count / total);
      int filled = (int) (share * BAR_WIDTH);
      String bar =
          terminal.isInteractive()
              ? "[" + "=".repeat(filled) + " ".repeat(BAR_WIDTH - filled) + "] "
              : "";
      long left = (long) (Math.max(0, total - count) / rate);
      line =
          String.format(
              Locale.ROOT,
              "%s%.0f%%, %,.0f %s/s, %d:%02d left",
              bar,
              100 * share,
              rate,
              unit,
              left / 60,
              left % 60);
    }
    if (terminal.isInteractive()) {
      terminal.showBar(line + detail.get());
    } else {
      terminal.message(line + detail.get());
    }
  }

  public long count() {
    return count;
  }

  @Override
  public void close() {
    terminal.hideBar();
  }
}
