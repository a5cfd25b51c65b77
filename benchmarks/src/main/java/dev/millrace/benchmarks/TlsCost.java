package dev.millrace.benchmarks;

import dev.millrace.ShardPolicy;
import dev.millrace.tensor.FloatTensor;
import dev.millrace.testing.Ports;
import dev.millrace.train.Cluster;
import dev.millrace.train.MirroredStrategy;
import dev.millrace.train.MultiWorkerMirroredStrategy;
import dev.millrace.train.PerReplica;
import dev.millrace.train.Reduction;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

/// Times the sums of two workers on loopback, with TLS and without. The workers are threads of this
/// process.
final class TlsCost {
  private static final int ROUNDS = 7;

  private TlsCost() {}

  static void print() {
    for (int floats : List.of(100_000, 10_000_000)) {
      var ratios = new double[ROUNDS];
      var plain = new double[ROUNDS];
      for (int round = 0; round < ROUNDS; round++) {
        plain[round] = millisOfOneSum(floats, false);
        ratios[round] = millisOfOneSum(floats, true) / plain[round];
      }
      Arrays.sort(ratios);
      Arrays.sort(plain);
      System.out.printf(
          Locale.ROOT,
          "{\"megabytes\": %.1f, \"plain_ms\": %.2f, \"tls_over_plain\": %.2f}%n",
          floats * 4e-6,
          plain[ROUNDS / 2],
          ratios[ROUNDS / 2]);
    }
  }

  private static double millisOfOneSum(int floats, boolean tls) {
    List<String> addresses = Ports.free(2);
    int sums = 100_000_000 / floats;
    var values = new PerReplica<>(List.of(FloatTensor.wrap(new float[floats])));
    IntFunction<Double> job =
        worker -> {
          try (var strategy =
              MultiWorkerMirroredStrategy.join(
                  Cluster.of(addresses, worker, "a secret for the benchmark").withTls(tls),
                  MirroredStrategy.onCpus(1),
                  ShardPolicy.AUTO)) {
            long began = System.nanoTime();
            for (int i = 0; i < sums; i++) {
              Bench.sink = strategy.reduce(Reduction.SUM, values).size();
            }
            return (System.nanoTime() - began) / 1e6 / sums;
          }
        };
    var other =
        CompletableFuture.supplyAsync(() -> job.apply(1), work -> Thread.ofPlatform().start(work));
    return Math.max(job.apply(0), other.join());
  }
}
