package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.output.Terminal;
import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.train.Cluster;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;

/// Runs a `train` command as one worker. The chief's messages reach the driver through a file.
record WorkerTask(List<String> args, String directory, String log) implements WorkerLauncher.Task {
  private static final long POLL_MILLIS = 1000;

  @Override
  public String run(Cluster cluster) {
    var out = new ByteArrayOutputStream();
    var messages = new ByteArrayOutputStream();
    var written = new AtomicInteger();
    try (var _ =
        new Repeating(() -> {
          byte[] all = messages.toByteArray();
          if (cluster.worker() == 0 && all.length > written.getAndSet(all.length)) {
            DataFile.of(log).write(all);
          }
        })) {
      Main.work(new Terminal(out, new PrintStream(messages, true, UTF_8), false), this, cluster);
    }
    return out.toString(UTF_8);
  }

  /// Runs the workers, and shows the chief's messages meanwhile.
  String drive(Function<WorkerTask, String> engine, Terminal terminal) {
    DataFile file = DataFile.of(log);
    file.delete();
    var shown = new AtomicReference<>("");
    try (var _ =
        new Repeating(() -> {
          String all = file.isFile() ? new String(file.read(), UTF_8) : "";
          String before = shown.getAndSet(all);
          all.substring(all.startsWith(before) ? before.length() : 0)
              .lines()
              .forEach(terminal::message);
        })) {
      return engine.apply(this);
    }
  }

  /// Does something each second, and once more when it is closed.
  private static final class Repeating implements AutoCloseable {
    private final ScheduledExecutorService timer =
        Executors.newSingleThreadScheduledExecutor(Thread.ofPlatform().daemon().factory());
    private final Runnable work;

    Repeating(Runnable action) {
      work =
          () -> {
            try {
              action.run();
            } catch (StorageException _) {
              // The log was being replaced, or cannot be written. Training goes on without it.
            }
          };
      var _ = timer.scheduleWithFixedDelay(work, POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
      timer.close();
      work.run();
    }
  }
}
