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
/// A pass may begin before Python has asked for it. It then sends only its first groups, until
/// Python takes one.
final class ServedPass implements AutoCloseable {
  // How far it runs ahead of the batches that Python has taken. That is enough to hide a pause of
  // the garbage collector, and the start of the next epoch.
  private static final long BYTES_AHEAD = 64 << 20;
  private static final int GROUPS_AHEAD = 32;
  private static final int GROUPS_BEFORE_ITS_TURN = 2;

  /// The number of the request that the batches are the replies to.
  final long id;

  private final Pipeline pipeline;
  private final StoredPlace place;
  private final Loan loan;
  private final Replies replies;

  private final Thread thread =
      Thread.ofPlatform().daemon().name("millrace-python").unstarted(this::run);

  /// The bytes of each group that has been sent, and that Python has not taken yet.
  private final Deque<Long> ahead = new ArrayDeque<>();

  private long bytesAhead;
  private int mostGroups = GROUPS_BEFORE_ITS_TURN;
  private boolean closed;
  private Group.@Nullable Written last;

  ServedPass(long id, Pipeline pipeline, StoredPlace place, Loan loan, Replies replies) {
    this.id = id;
    this.pipeline = pipeline;
    this.place = place;
    this.loan = loan;
    this.replies = replies;
  }

  void start() {
    thread.start();
  }

  CompletableFuture<?> nearEnd() {
    return loan.nearEnd();
  }

  /// Returns whether a stored position's order is gone, so that its epoch starts again.
  boolean isRestarted() {
    return place.restarted;
  }

  /// Notes that Python has taken the oldest group.
  synchronized void taken() {
    bytesAhead -= ahead.removeFirst();
    mostGroups = GROUPS_AHEAD;
    notifyAll();
  }

  Statistics statistics() {
    return place.pass.statistics();
  }

  private void run() {
    try {
      // Waiting comes first, so that this thread holds no group meanwhile.
      while (awaitRoom() && place.pass.hasNext()) {
        sendGroup();
      }
    } catch (Throwable e) {
      if (!isClosed()) {
        replies.fail(id, e);
      }
    }
    replies.send("end", id, _ -> {});
  }

  /// Sends only the first group, or the end, as the only reply.
  void sendFirst() {
    if (place.pass.hasNext()) {
      sendGroup();
    } else {
      replies.send("end", id, _ -> {});
    }
  }

  private void sendGroup() {
    String checkpoint = checkpoint();
    Group group = place.pass.next();
    for (int i = 1; i < group.batches().size(); i++) {
      place.pass.next();
    }
    noteSent(group.bytes());
    replies.send(
        "batches",
        id,
        json -> {
          json.writeStringField("checkpoint", checkpoint);
          last = group.describe(last, pipeline, loan, json);
        });
  }

  private synchronized void noteSent(long bytes) {
    ahead.addLast(bytes);
    bytesAhead += bytes;
  }

  private synchronized boolean awaitRoom() throws InterruptedException {
    while (!closed
        && !ahead.isEmpty()
        && (ahead.size() >= mostGroups || bytesAhead + ahead.getLast() > BYTES_AHEAD)) {
      wait();
    }
    return !closed;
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
