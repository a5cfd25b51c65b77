package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.output.Terminal;
import dev.millrace.error.StorageException;
import dev.millrace.format.UsageException;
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
import org.jspecify.annotations.Nullable;

/// Runs a command as one worker.
///
/// @param directory the driver's working folder
/// @param log the file through which the chief's messages reach the driver meanwhile, if there is
///   one
/// @param indexFolder the driver's folder of indexes, or empty
record WorkerTask(List<String> args, String directory, @Nullable String log, String indexFolder)
    implements WorkerLauncher.Task {
  private static final long POLL_MILLIS = 1000;

  @Override
  public WorkerLauncher.Result run(Cluster cluster) {
    if (!indexFolder.isEmpty()) {
      System.setProperty("millrace.indexDir", indexFolder);
    }
    if (log != null && cluster.worker() == 0 && !DataFile.of(log).isFile()) {
      throw new UsageException(
          "the workers do not see the folder of "
              + log
              + ", so the model would stay on an executor's own disk; give --out in a bucket, on HDFS or on a shared disk");
    }
    var out = new ByteArrayOutputStream();
    var messages = new ByteArrayOutputStream();
    var written = new AtomicInteger();
    try (var _ =
        new Repeating(() -> {
          byte[] all = messages.toByteArray();
          if (log != null && cluster.worker() == 0 && all.length > written.getAndSet(all.length)) {
            DataFile.of(log).write(all);
          }
        })) {
      int status =
          Main.work(
              new Terminal(out, new PrintStream(messages, true, UTF_8), false), this, cluster);
      return new WorkerLauncher.Result(
          status, out.toString(UTF_8), log == null ? messages.toString(UTF_8) : "");
    }
  }

  /// Runs the workers, and shows the chief's messages.
  WorkerLauncher.Result drive(
      Function<WorkerTask, WorkerLauncher.Result> engine, Terminal terminal) {
    if (log == null) {
      WorkerLauncher.Result result = engine.apply(this);
      result.messages().lines().forEach(terminal::message);
      return result;
    }
    DataFile file = DataFile.of(log);
    file.write(new byte[0]);
    var shown = new AtomicReference<>("");
    try (var _ =
        new Repeating(() -> {
          String all = new String(file.read(), UTF_8);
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
