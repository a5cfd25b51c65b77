package dev.millrace.train.loop;

import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/// Holds up the JVM's shutdown, as after SIGTERM or Ctrl-C, until training has saved.
final class ShutdownGuard implements AutoCloseable {
  /// Bounds the wait for a run whose input has stalled.
  private static final long GRACE_SECONDS = 120;

  private final CountDownLatch done = new CountDownLatch(1);
  private final Thread hook;
  private volatile boolean asked;

  ShutdownGuard() {
    Thread training = Thread.currentThread();
    hook = new Thread(() -> await(training), "millrace-shutdown");
    Runtime.getRuntime().addShutdownHook(hook);
  }

  private void await(Thread training) {
    asked = true;
    try {
      // If a listener has called System.exit, the training thread never returns to the loop, so
      // there is nothing to wait for.
      if (Arrays.stream(training.getStackTrace())
          .noneMatch(frame -> frame.getClassName().equals("java.lang.Shutdown"))) {
        var _ = done.await(GRACE_SECONDS, TimeUnit.SECONDS);
        // A moment for the caller of fit to close TensorFlow, and to say what has happened.
        var _ = training.join(Duration.ofMillis(500));
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  boolean isAsked() {
    return asked;
  }

  @Override
  public void close() {
    done.countDown();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException _) {
      // The shutdown has begun.
    }
  }
}
