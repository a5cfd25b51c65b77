package dev.millrace.train.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/// The connection to one peer. A message is its kind, its length and its bytes.
///
/// One thread always reads, so the peer's writes never wait for this worker's step. Another sends
/// heartbeats, so silence means that the peer's process is frozen or cut off.
final class PeerConnection {
  private static final int DATA = 'D';
  private static final int BEAT = 'B';
  private static final int ABORT = 'A';
  private static final int BYE = 'Z';
  private static final int BEATS_PER_TIMEOUT = 5;

  /// A longer message is allocated only as its bytes arrive.
  private static final int TRUSTED_LENGTH = 16 << 20;

  final BlockingQueue<byte[]> inbox = new LinkedBlockingQueue<>();
  final String name;

  /// How many collective calls the peer has begun.
  volatile long calls;

  volatile boolean left;
  private final Socket socket;
  private final DataInputStream in;
  private final DataOutputStream out;
  private final ReentrantLock writing = new ReentrantLock();
  private final CountDownLatch ended = new CountDownLatch(1);

  PeerConnection(String name, Socket socket, Handshake.Link link) {
    this.name = name;
    this.socket = socket;
    this.in = new DataInputStream(new BufferedInputStream(link.in()));
    this.out = new DataOutputStream(new BufferedOutputStream(link.out()));
  }

  /// Starts the threads that read and that send heartbeats. They are platform threads, since a busy
  /// pipeline can keep virtual ones from running.
  void start(Duration timeout, LongSupplier ownCalls, Consumer<String> onFailure) {
    Thread.ofPlatform().daemon().name("millrace-peer").start(() -> read(timeout, onFailure));
    Thread.ofPlatform()
        .daemon()
        .name("millrace-heartbeat")
        .start(() -> {
          try {
            while (!ended.await(timeout.toNanos() / BEATS_PER_TIMEOUT, TimeUnit.NANOSECONDS)) {
              write(BEAT, ByteBuffer.allocate(Long.BYTES).putLong(ownCalls.getAsLong()).array());
            }
          } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
          }
        });
  }

  void read(Duration timeout, Consumer<String> onFailure) {
    try {

      while (!left) {
        int kind = in.readUnsignedByte();
        byte[] body = body(in);
        switch (kind) {
          case DATA -> inbox.add(body);
          case BEAT -> calls = ByteBuffer.wrap(Arrays.copyOf(body, Long.BYTES)).getLong();
          case ABORT -> onFailure.accept(new String(body, UTF_8));
          case BYE -> left = true;
          default -> throw new IOException("it sent a message of the unknown kind " + kind);
        }
      }
    } catch (SocketTimeoutException _) {
      onFailure.accept(
          name
              + " is frozen or cut off: nothing came from it for "
              + timeout.toMillis() / 1000.0
              + " s");
    } catch (IOException e) {
      onFailure.accept(
          name + " is gone: " + Objects.requireNonNullElse(e.getMessage(), "its connection ended"));
    } finally {
      close(socket);
      ended.countDown();
    }
  }

  private static byte[] body(DataInputStream in) throws IOException {
    int length = in.readInt();
    byte[] body = length > TRUSTED_LENGTH ? in.readNBytes(length) : new byte[Math.max(0, length)];
    if (body.length != length) {
      throw new IOException("its message is cut short");
    }
    if (length <= TRUSTED_LENGTH) {
      in.readFully(body);
    }
    return body;
  }

  void send(byte[] body) {
    write(DATA, body);
  }

  /// A failed write is ignored here. The reading thread sees the same failure, and reports it.
  private void write(int kind, byte[] body) {
    writing.lock();
    try {
      out.writeByte(kind);
      out.writeInt(body.length);
      out.write(body);
      out.flush();
    } catch (IOException e) {
      System.getLogger("dev.millrace").log(System.Logger.Level.TRACE, "cannot write to " + name, e);
    } finally {
      writing.unlock();
    }
  }

  /// Sends the reason for a failure, or a goodbye if there is none, without waiting for a frozen
  /// peer.
  void tell(@Nullable String failure) {
    Thread.ofPlatform()
        .daemon()
        .start(() -> {
          if (failure != null) {
            write(ABORT, failure.getBytes(UTF_8));
          }
          write(BYE, new byte[0]);
        });
  }

  /// Waits for the peer to close, which it does once it has read the goodbye. Closing first could
  /// discard data that it has not read yet.
  void awaitEnd(long deadline) {
    try {
      var _ = ended.await(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    close(socket);
  }

  static void close(Socket socket) {
    try {
      socket.close();
    } catch (IOException e) {
      System.getLogger("dev.millrace")
          .log(System.Logger.Level.TRACE, "a socket failed to close", e);
    }
  }
}
