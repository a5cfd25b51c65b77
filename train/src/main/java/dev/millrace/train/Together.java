package dev.millrace.train;

import dev.millrace.engine.Futures;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/// Does one piece of work for each replica at once, and adds up results.
final class Together {
  private Together() {}

  /// Waits for all, and throws the first one's failure.
  static <R> List<R> run(int count, IntFunction<? extends R> work) {
    if (count == 1) {
      return List.of(work.apply(0));
    }
    try (var threads =
        Executors.newThreadPerTaskExecutor(
            Thread.ofPlatform().daemon().name("millrace-replica").factory())) {
      List<Future<R>> results =
          IntStream.range(0, count).mapToObj(r -> threads.<R>submit(() -> work.apply(r))).toList();
      return results.stream().map(Together::await).toList();
    }
  }

  static <R> R await(Future<R> result) {
    return Futures.await(result, "training");
  }

  static void add(float[] sums, float[] values, float factor) {
    for (int i = 0; i < sums.length; i++) {
      sums[i] += values[i] * factor;
    }
  }
}
