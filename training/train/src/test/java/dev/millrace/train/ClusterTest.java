package dev.millrace.train;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.error.PeerException;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.testing.Ports;
import dev.millrace.train.cluster.Peers;
import dev.millrace.train.engine.ReplicaThreads;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  private static Peers join(List<String> addresses, int worker) {
    return Cluster.of(addresses, worker, Workers.SECRET).withTimeout(TIMEOUT).join();
  }

  @Test
  void theRingSumsAnyLengthToTheSameBits() throws IOException {
    List<String> addresses = Ports.free(4);
    List<List<FloatTensor>> sums =
        ReplicaThreads.run(
            4,
            worker -> {
              try (Peers peers = join(addresses, worker)) {
                return IntStream.of(0, 1, 3, 4, 5, 1_000_003)
                    .mapToObj(length -> {
                      var values = new float[length];
                      for (int i = 0; i < length; i++) {
                        values[i] = (worker + 1) * 0.1f * (i % 7);
                      }
                      peers.allReduce(values);
                      assertThat(
                              IntStream.range(0, length)
                                  .allMatch(i -> Math.abs(values[i] - i % 7) < 1e-5))
                          .isTrue();
                      return FloatTensor.wrap(values);
                    })
                    .toList();
              }
            });
    assertThat(sums).containsOnly(sums.getFirst());
  }

  /// Joins as the last worker, and sums until it is stopped.
  static final class Victim {
    public static void main(String[] args) {
      try (Peers peers = join(List.of(args), args.length - 1)) {
        for (int i = 0; i < 10_000; i++) {
          peers.allReduce(new float[3_000_000]);
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"KILL, is gone", "STOP, is frozen"})
  void aDeadOrFrozenPeerIsNamedByAllOthers(String signal, String words) throws Exception {
    List<String> addresses = Ports.free(4);
    Process victim = Workers.start(Victim.class, addresses.toArray());
    try {
      ReplicaThreads.run(
          3,
          worker -> {
            try (Peers peers = join(addresses, worker)) {
              return assertThatThrownBy(
                      () -> {
                        for (int i = 0; i < 10_000; i++) {
                          peers.allReduce(new float[3_000_000]);
                          if (i == 1 && worker == 0) {
                            Workers.signal(signal, victim);
                          }
                        }
                      })
                  .isInstanceOf(PeerException.class)
                  .hasMessageContaining("worker 3 (" + addresses.get(3) + ") " + words);
            }
          });
    } finally {
      victim.destroyForcibly().waitFor();
    }
  }

  @Test
  void aPeerThatNeverComesOrNeverStepsIsNamed() throws IOException {
    List<String> lonely = Ports.free(2);
    assertThatThrownBy(
            Cluster.of(lonely, 0, Workers.SECRET).withTimeout(Duration.ofMillis(20))::join)
        .hasMessageContaining("worker 1 (" + lonely.get(1) + ") did not join");
    List<String> addresses = Ports.free(2);
    var named = new CountDownLatch(1);
    ReplicaThreads.run(
        2,
        worker -> {
          try (Peers peers =
              Cluster.of(addresses, worker, Workers.SECRET)
                  .withTimeout(Duration.ofMillis(400))
                  .join()) {
            if (worker == 1) {
              return named.await(1, TimeUnit.MINUTES);
            }
            return assertThatThrownBy(() -> peers.sum(1))
                .hasMessageContaining(
                    "worker 1 (" + addresses.get(1) + ") is alive, but has not reached this step");
          } catch (InterruptedException e) {
            throw new IllegalStateException(e);
          } finally {
            named.countDown();
          }
        });
  }

  @Test
  void aConnectionWithoutTheSecretIsRefusedAndDoesNoHarm() throws Exception {
    List<String> addresses = Ports.free(2);
    IntFunction<Double> job =
        worker -> {
          try (Peers peers = join(addresses, worker)) {
            return peers.sum(worker + 1)[0];
          }
        };
    CompletableFuture<Double> chief =
        CompletableFuture.supplyAsync(() -> job.apply(0), Thread::startVirtualThread);
    assertThatThrownBy(Cluster.of(addresses, 1, "another job's secret").withTimeout(TIMEOUT)::join)
        .hasMessageContaining("worker 0 refused the connection");
    int port = Integer.parseInt(addresses.getFirst().replaceAll(".*:", ""));
    try (var silent = new Socket(java.net.InetAddress.getLoopbackAddress(), port);
        var noisy = new Socket(java.net.InetAddress.getLoopbackAddress(), port)) {
      noisy.getOutputStream().write(new byte[52]);
      assertThat(new String(noisy.getInputStream().readAllBytes(), ISO_8859_1))
          .hasSize(33)
          .doesNotContain(Workers.SECRET);
      assertThat(job.apply(1)).isEqualTo(3).isEqualTo(chief.get());
      assertThat(silent.isConnected()).isTrue();
    }
  }

  @Test
  void tfConfigIsReadOrRefusedWithAReason() {
    String cluster =
        "{\"cluster\": {\"worker\": [\"127.0.0.1:2\", \"[::1]:3\"], \"chief\": [\"127.0.0.1:1\"]}, \"task\": {\"type\": \"worker\", \"index\": %d}}";
    assertThat(Cluster.fromTfConfig(cluster.formatted(1), Workers.SECRET).orElseThrow().worker())
        .isEqualTo(2);
    assertThat(Cluster.fromTfConfig("", "")).isEmpty();
    assertThatThrownBy(() -> Cluster.fromTfConfig(cluster.formatted(1), ""))
        .hasMessageContaining("MILLRACE_JOB_SECRET");
    assertThatThrownBy(() -> Cluster.fromTfConfig(cluster.formatted(2), Workers.SECRET))
        .hasMessageContaining("the task is worker/2");
    assertThatThrownBy(() -> Cluster.fromTfConfig("{", Workers.SECRET))
        .hasMessageContaining("TF_CONFIG is not JSON");
  }

  @Test
  void aSparseTfConfigIsRefusedByName() {
    for (String cluster :
        List.of(
            "\"sparseCluster\": {\"worker\": {\"1\": \"b:1\"}, \"ps\": []}",
            "\"cluster\": {\"worker\": {\"1\": \"b:1\", \"2\": \"c:1\"}}")) {
      assertThatThrownBy(() ->
              Cluster.fromTfConfig(
                  "{" + cluster + ", \"task\": {\"type\": \"worker\", \"index\": 1}}",
                  Workers.SECRET))
          .hasMessageContaining("enableDynamicWorker");
    }
  }

  private static Optional<Cluster> named(String addresses, String index) {
    return Cluster.from(
        Map.of(
            "MILLRACE_WORKER_ADDRESSES",
            addresses,
            "MILLRACE_WORKER_INDEX",
            index,
            "MILLRACE_JOB_SECRET",
            Workers.SECRET));
  }

  @Test
  void theEnvironmentNamesTheWorkers() {
    assertThat(named("a:1, b:1,\n", "1").orElseThrow().worker()).isEqualTo(1);
    assertThat(named("a:1", "0")).isEmpty();
    assertThat(named("", "")).isEmpty();
    for (String index : List.of("", "2", "$(JOB_COMPLETION_INDEX)")) {
      assertThatThrownBy(() -> named("a:1,b:1", index))
          .hasMessageContaining("MILLRACE_WORKER_INDEX must be");
    }
    assertThatThrownBy(() -> named("a:1,a:1", "0")).hasMessageContaining("twice");
    assertThatThrownBy(() -> named("a,b", "0")).hasMessageContaining("host:port");
  }

  @Test
  void aWorkerKeepsToTheGpusThatItWasGiven() {
    Cluster cluster = named("a:1,b:1", "0").orElseThrow();
    List<String> all = IntStream.range(0, 4).mapToObj(i -> "/device:GPU:" + i).toList();
    assertThat(cluster.ownDevices(all)).isEqualTo(all);
    assertThat(cluster.withGpus(List.of(3, 1)).ownDevices(all))
        .containsExactly(all.get(3), all.get(1));
    assertThat(cluster.withGpus(List.of(3, 1)).ownDevices(all.subList(0, 1)))
        .containsExactly(all.get(3));
    assertThat(cluster.withGpus(List.of(3)).ownDevices(List.of("/device:CPU:0")))
        .containsExactly("/device:CPU:0");
  }

  @Test
  void workersMayTakeAnyTimeOverTheirParts() throws IOException {
    List<String> addresses = Ports.free(2);
    assertThat(
            ReplicaThreads.<Integer>run(
                2,
                worker -> {
                  try (Peers peers =
                      Cluster.of(addresses, worker, Workers.SECRET)
                          .withTimeout(Duration.ofMillis(300))
                          .join()) {
                    return peers.inParallel(() -> {
                      LockSupport.parkNanos(worker * 3_500_000_000L);
                      return worker;
                    });
                  }
                }))
        .containsExactly(0, 1);
  }
}
