package dev.millrace.train.cluster;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.millrace.error.PeerException;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The connections from this worker to all the others. Each worker has them, so each sees for
/// itself when another dies.
///
/// Sums use a ring all-reduce, in which a worker sends about twice the size of the vector however
/// many workers there are.
final class Mesh implements Peers {
  private static final int POLL_MILLIS = 20;

  private final Rendezvous rendezvous;
  private final Map<Integer, PeerConnection> links = new ConcurrentHashMap<>();
  private final AtomicLong calls = new AtomicLong();
  private final AtomicReference<@Nullable String> failure = new AtomicReference<>();
  private final AtomicBoolean told = new AtomicBoolean();

  Mesh(Rendezvous rendezvous) {
    this.rendezvous = rendezvous;
  }

  void add(Handshake.Link proved, Socket socket) throws IOException {
    int peer = proved.peer();
    var link = new PeerConnection(rendezvous.name(peer), socket, proved);
    if (told.get() || links.putIfAbsent(peer, link) != null) {
      throw new IOException(link.name + " has joined already, or the job has ended");
    }
    link.start(rendezvous.timeout(), calls::get, this::fail);
  }

  void requireAlive() {
    String reason = failure.get();
    if (reason != null) {
      throw new PeerException(reason);
    }
  }

  String absent() {
    return IntStream.range(0, workers())
        .filter(peer -> peer != worker() && !links.containsKey(peer))
        .mapToObj(rendezvous::name)
        .collect(joining(", "));
  }

  @Override
  public int worker() {
    return rendezvous.worker();
  }

  @Override
  public int workers() {
    return rendezvous.addresses().size();
  }

  private PeerConnection link(int peer) {
    return requireNonNull(links.get(Math.floorMod(peer, workers())));
  }

  /// Keeps the first reason, and passes it on, so that all name the worker at fault.
  private void fail(String reason) {
    failure.compareAndSet(null, reason);
    tellAll();
  }

  private void tellAll() {
    if (!told.getAndSet(true)) {
      links.values().forEach(link -> link.tell(failure.get()));
    }
  }

  private byte[] receive(PeerConnection link) {
    long began = System.nanoTime();
    try {
      while (true) {
        boolean left = link.left;
        String reason = failure.get();
        byte[] message =
            link.inbox.poll(left || reason != null ? 0 : POLL_MILLIS, TimeUnit.MILLISECONDS);
        if (message != null) {
          return message;
        }
        if (reason != null) {
          throw new PeerException(reason);
        }
        if (left) {
          fail(link.name + " has left the job, while this worker still trains");
        } else if (System.nanoTime() - began
            > Rendezvous.PATIENCE * rendezvous.timeout().toNanos()) {
          PeerConnection behind =
              links.values().stream()
                  .filter(each -> each.calls < calls.get())
                  .findFirst()
                  .orElse(link);
          fail(
              behind.name
                  + " is alive, but has not reached this step within "
                  + rendezvous.timeout().multipliedBy(Rendezvous.PATIENCE).toSeconds()
                  + " s");
        }
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      abort("it was interrupted");
      throw new CancellationException("interrupted while waiting for " + link.name);
    }
  }

  @Override
  public List<byte[]> allGather(byte[] own) {
    calls.incrementAndGet();
    links.values().forEach(link -> link.send(own));
    return IntStream.range(0, workers())
        .mapToObj(peer -> peer == worker() ? own : receive(link(peer)))
        .toList();
  }

  /// Each piece is summed on its way round the ring, and its total then goes round once more.
  @Override
  public void allReduce(float[] values) {
    calls.incrementAndGet();
    int count = workers();
    for (int turn = 0; turn < 2 * (count - 1); turn++) {
      FloatBuffer sent = piece(values, worker() - turn);
      var bytes = ByteBuffer.allocate(sent.remaining() * Float.BYTES).order(LITTLE_ENDIAN);
      bytes.asFloatBuffer().put(sent);
      link(worker() + 1).send(bytes.array());
      FloatBuffer theirs =
          ByteBuffer.wrap(receive(link(worker() - 1))).order(LITTLE_ENDIAN).asFloatBuffer();
      FloatBuffer own = piece(values, worker() - turn - 1);
      if (theirs.remaining() != own.remaining()) {
        fail(
            link(worker() - 1).name
                + " sums tensors of another size than "
                + rendezvous.name(worker()));
        throw new PeerException(requireNonNull(failure.get()));
      }
      if (turn >= count - 1) {
        own.put(theirs);
      }
      for (int i = own.position(); i < own.limit(); i++) {
        values[i] += theirs.get();
      }
    }
  }

  private FloatBuffer piece(float[] values, int number) {
    long piece = Math.floorMod(number, workers());
    int from = (int) (piece * values.length / workers());
    return FloatBuffer.wrap(values, from, (int) ((piece + 1) * values.length / workers()) - from);
  }

  @Override
  public void abort(String reason) {
    fail(rendezvous.name(worker()) + " failed: " + reason);
  }

  @Override
  public void close() {
    tellAll();
    long deadline =
        System.nanoTime()
            + (failure.get() == null
                ? rendezvous.timeout().toNanos()
                : TimeUnit.SECONDS.toNanos(1));
    failure.compareAndSet(null, "the strategy is closed");
    links.values().forEach(link -> link.awaitEnd(deadline));
  }
}
