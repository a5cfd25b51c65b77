package dev.millrace.train.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HandshakeTest {
  private static Socket[] pair() throws IOException {
    try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Socket[] ends = {new Socket(server.getInetAddress(), server.getLocalPort()), server.accept()};
      for (Socket end : ends) {
        end.setSoTimeout(30_000);
      }
      return ends;
    }
  }

  /// The relay ends each worker's TLS session itself, and passes on every byte inside.
  @Test
  void aProofIsWorthlessInAnotherSession() throws Exception {
    Socket[] left = pair();
    Socket[] right = pair();
    try (var threads = Executors.newVirtualThreadPerTaskExecutor();
        var caller = left[0];
        var nearCaller = left[1];
        var nearCallee = right[0];
        var callee = right[1]) {
      var answered =
          threads.submit(() ->
              new Handshake("a secret", 0, 2, true)
                  .answer(callee.getInputStream(), callee.getOutputStream()));
      var _ =
          threads.submit(() ->
              new Handshake("a secret", 1, 2, true)
                  .call(caller.getInputStream(), caller.getOutputStream(), 0));
      nearCaller.getOutputStream().write(nearCallee.getInputStream().readNBytes(17));
      var toCallee =
          new TlsSession(nearCallee.getInputStream(), nearCallee.getOutputStream(), true);
      var toCaller =
          new TlsSession(nearCaller.getInputStream(), nearCaller.getOutputStream(), false);
      toCaller.output().write(toCallee.input().readNBytes(16));
      toCallee.output().write(toCaller.input().readNBytes(52));
      assertThatThrownBy(answered::get).hasMessageContaining("lacks the job's secret");
    }
  }

  @Test
  void onlyAddressesThatAreSpeltAsLoopbackGoWithoutTls() {
    Predicate<String> plain =
        host ->
            new Rendezvous(
                    Stream.of("localhost", host)
                        .map(name -> InetSocketAddress.createUnresolved(name, 1))
                        .toList(),
                    0,
                    Duration.ZERO)
                .staysOnLoopback();
    assertThat(List.of("127.0.0.2", "::1")).allMatch(plain);
    assertThat(List.of("10.0.0.1", "worker-1", "127.0.0.1.example.com")).noneMatch(plain);
  }
}
