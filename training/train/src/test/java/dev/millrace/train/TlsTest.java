package dev.millrace.train;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Ports;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.engine.ReplicaThreads;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.Security;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TlsTest {
  private static final byte[] MARK = "these are the weights".getBytes(UTF_8);

  static {
    // Keys are renewed after each megabyte, so that the tests meet many renewals.
    Security.setProperty("jdk.tls.keyLimits", "AES/GCM/NoPadding KeyUpdate 2^20");
  }

  private static Cluster cluster(List<String> addresses, int worker, boolean tls) {
    return Cluster.of(addresses, worker, Workers.SECRET)
        .withTimeout(Duration.ofSeconds(20))
        .withTls(tls);
  }

  private static int port(String address) {
    return Integer.parseInt(address.replaceAll(".*:", ""));
  }

  @Test
  void largeSumsCrossInBothDirectionsWhileKeysAreRenewed() throws IOException {
    List<String> addresses = Ports.free(2);
    assertThat(
            ReplicaThreads.<Float>run(
                2,
                worker -> {
                  try (Peers peers = cluster(addresses, worker, true).join()) {
                    var values = new float[8_000_001];
                    Arrays.fill(values, 1);
                    for (int i = 0; i < 4; i++) {
                      peers.allReduce(values);
                    }
                    return values[0] + values[values.length - 1];
                  }
                }))
        .containsExactly(32f, 32f);
  }

  private static void copy(Socket from, Socket to, OutputStream seen) {
    var buffer = new byte[1 << 16];
    try (from;
        to) {
      for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
        seen.write(buffer, 0, count);
        to.getOutputStream().write(buffer, 0, count);
      }
    } catch (IOException _) {
      // The other direction has closed both.
    }
  }

  /// Worker 0 binds another address than the one that it is known by, and a relay at that one
  /// records what passes.
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyWithoutTlsCanTheTrafficBeRead(boolean tls) throws IOException {
    List<String> addresses = Ports.free(2);
    int port = port(addresses.getFirst());
    var seen = new ByteArrayOutputStream();
    try (var relay = new ServerSocket(port, 8, InetAddress.getLoopbackAddress())) {
      Thread.startVirtualThread(() -> {
        while (!relay.isClosed()) {
          try {
            Socket caller = relay.accept();
            try (caller) {
              var callee = new Socket(InetAddress.ofLiteral("127.0.0.2"), port);
              Thread.startVirtualThread(() -> copy(caller, callee, seen));
              copy(callee, caller, seen);
            }
          } catch (IOException _) {
            // Worker 0 does not listen yet, or the test is over.
          }
        }
      });
      ReplicaThreads.run(
          2,
          worker -> {
            try (Peers peers =
                cluster(addresses, worker, tls)
                    .withBindAddress(worker == 0 ? "127.0.0.2" : "")
                    .join()) {
              return assertThat(peers.allEqual(MARK)).isTrue();
            }
          });
    }
    assertThat(seen.toString(ISO_8859_1).contains(new String(MARK, UTF_8))).isEqualTo(!tls);
  }

  @Test
  void aWrongSecretOrSettingIsRefusedAndDoesNoHarm() throws Exception {
    List<String> addresses = Ports.free(2);
    IntFunction<Double> job =
        worker -> {
          try (Peers peers = cluster(addresses, worker, true).join()) {
            return peers.sum(1)[0];
          }
        };
    CompletableFuture<Double> chief =
        CompletableFuture.supplyAsync(() -> job.apply(0), Thread::startVirtualThread);
    assertThatThrownBy(Cluster.of(addresses, 1, "another job's secret").withTls(true)::join)
        .hasMessageContaining("worker 0 refused the connection");
    assertThatThrownBy(cluster(addresses, 1, false)::join)
        .hasMessageContaining("worker 0 has TLS on");
    assertThat(job.apply(1)).isEqualTo(2).isEqualTo(chief.get());
  }
}
