package dev.millrace.python;

import dev.millrace.Statistics;
import dev.millrace.engine.bridge.Datasets;
import dev.millrace.stored.FileHashes;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/// Sends one epoch of a rank's shares to Python, on a thread of its own.
///
/// A pass may begin before Python has asked for it. It then works ahead, and sends nothing until it
/// is [adopted][#adopt].
final class ServedPass implements AutoCloseable {
  // How far it runs ahead of the batches that Python has taken. That is enough to hide a pause of
  // the garbage collector, and the start of the next epoch.
  private static final long BYTES_AHEAD = 64 << 20;
  private static final int GROUPS_AHEAD = 32;

  private final Pipeline pipeline;
  private final StoredPlace place;
  private final Loan loan;
  private final Replies replies;
  private final CompletableFuture<?> inputEnd;
  private final Thread thread =
      Thread.ofPlatform().daemon().name("millrace-python").unstarted(this::run);

  /// The bytes of each group that has been sent, and that Python has not taken yet.
  private final Deque<Long> ahead = new ArrayDeque<>();

  private long bytesAhead;
  private long id;
  private boolean closed;
  private Group.@Nullable Form form;

  ServedPass(
      Pipeline pipeline,
      StoredPlace place,
      Loan loan,
      Replies replies,
      CompletableFuture<?> inputEnd) {
    this.inputEnd = inputEnd;
    this.pipeline = pipeline;
    this.place = place;
    this.loan = loan;
    this.replies = replies;
  }

  void start() {
    thread.start();
  }

  /// Returns what completes once the last share has been made.
  CompletableFuture<?> inputEnd() {
    return inputEnd;
  }

  /// Returns whether a stored position's order is gone, so that its epoch starts again.
  boolean isRestarted() {
    return place.restarted;
  }

  /// Makes the batches the replies to a request.
  synchronized void adopt(long request) {
    id = request;
    notifyAll();
  }

  /// Notes that Python has taken the oldest group that was sent in reply to a request.
  synchronized void taken(long request) {
    if (request == id) {
      bytesAhead -= ahead.removeFirst();
      notifyAll();
    }
  }

  Statistics statistics() {
    return place.pass.statistics();
  }

  private void run() {
    Throwable failure = null;
    try {
      var _ = place.pass.hasNext();
      // Waiting comes first, so that this thread holds no group meanwhile.
      while (awaitRoom() && place.pass.hasNext()) {
        sendGroup();
      }
    } catch (Throwable e) {
      failure = e;
    }
    long request = awaitAdoption();
    if (failure != null && !isClosed()) {
      replies.fail(request, failure);
    } else if (request != 0) {
      replies.send("end", request, _ -> {});
    }
  }

  /// Sends only the first group, or the end, as the reply to a request.
  void sendFirst(long request) {
    adopt(request);
    if (place.pass.hasNext()) {
      sendGroup();
    } else {
      replies.send("end", request, _ -> {});
    }
  }

  private void sendGroup() {
    String checkpoint = checkpoint();
    Group group = place.pass.next();
    for (int i = 1; i < group.batches().size(); i++) {
      place.pass.next();
    }
    replies.send(
        "batches",
        noteSent(group.bytes()),
        json -> {
          json.writeStringField("checkpoint", checkpoint);
          form = group.describe(form, pipeline, loan, json);
        });
  }

  private synchronized long noteSent(long bytes) {
    ahead.addLast(bytes);
    bytesAhead += bytes;
    return id;
  }

  private synchronized boolean awaitRoom() throws InterruptedException {
    while (!closed
        && (id == 0
            || (!ahead.isEmpty()
                && (ahead.size() >= GROUPS_AHEAD || bytesAhead + ahead.getLast() > BYTES_AHEAD)))) {
      wait();
    }
    return !closed;
  }

  /// Returns the request's number, or 0 if the pass was closed before it had one.
  private synchronized long awaitAdoption() {
    try {
      while (!closed && id == 0) {
        wait();
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    return id;
  }

  private synchronized boolean isClosed() {
    return closed;
  }

  /// Returns the place before the next batch, or null if the pipeline can only be read again from
  /// its start.
  private @Nullable String checkpoint() {
    try {
      return Base64.getEncoder()
          .encodeToString(
              Datasets.contentOf(place.pass.checkpoint()).withFiles(FileHashes.NONE).toBytes());
    } catch (IllegalStateException _) {
      return null;
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      notifyAll();
    }
    place.pass.close();
    try {
      thread.join();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    loan.close();
  }
}
