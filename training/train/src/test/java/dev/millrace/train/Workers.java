package dev.millrace.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.ShardPolicy;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.testing.Ports;
import dev.millrace.train.engine.ReplicaThreads;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/// Runs the workers of a job as threads, over loopback.
final class Workers {
  static final String SECRET = "a secret for the tests";

  private Workers() {}

  /// Returns each worker's result, or what it threw.
  static List<Object> run(
      int workers, int replicas, ShardPolicy policy, Function<Strategy, Object> job)
      throws IOException {
    List<String> addresses = Ports.free(workers);
    return ReplicaThreads.run(
        workers,
        worker -> {
          try (var strategy =
              MultiWorkerMirroredStrategy.join(
                  Cluster.of(addresses, worker, SECRET),
                  MirroredStrategy.onCpus(replicas),
                  policy)) {
            return job.apply(strategy);
          } catch (RuntimeException e) {
            return e;
          }
        });
  }

  static Process start(Class<?> main, Object... args) throws IOException {
    return new ProcessBuilder(
            Stream.concat(
                    Stream.of(
                        System.getProperty("java.home") + "/bin/java",
                        "@" + System.getProperty("millrace.root") + "/scripts/jvm.options",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        main.getName()),
                    Stream.of(args).map(String::valueOf))
                .toList())
        .redirectError(ProcessBuilder.Redirect.DISCARD)
        .start();
  }

  static void signal(String name, Process process) throws Exception {
    assertThat(
            new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start().waitFor())
        .isZero();
  }

  @SuppressWarnings("unchecked")
  static void assertClose(Object actual, List<FloatTensor> expected) {
    assertThat(actual).isInstanceOf(List.class);
    for (int w = 0; w < expected.size(); w++) {
      assertThat(((List<FloatTensor>) actual).get(w).toArray())
          .as("weight %d", w)
          .containsExactly(expected.get(w).toArray(), within(1e-4f));
    }
  }
}
