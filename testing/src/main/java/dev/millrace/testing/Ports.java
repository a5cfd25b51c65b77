package dev.millrace.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/// Finds addresses for workers to listen at.
public final class Ports {
  /// Below the ports that outgoing connections take, so that none takes one before its worker does.
  private static final AtomicInteger NEXT =
      new AtomicInteger(21_000 + (int) (ProcessHandle.current().pid() % 50) * 200);

  private Ports() {}

  /// Returns `count` free `host:port`s on loopback, which no earlier call has returned.
  public static List<String> free(int count) {
    return Stream.generate(NEXT::getAndIncrement)
        .limit(1000)
        .filter(Ports::isFree)
        .limit(count)
        .map(port -> "127.0.0.1:" + port)
        .toList();
  }

  private static boolean isFree(int port) {
    try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException _) {
      return false;
    }
  }
}
