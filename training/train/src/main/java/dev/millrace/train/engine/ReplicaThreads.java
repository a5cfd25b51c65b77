package dev.millrace.train.engine;

import dev.millrace.engine.threads.Futures;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/// Does one piece of work for each replica at once.
public final class ReplicaThreads {
  private ReplicaThreads() {}

  /// Waits for all, and throws the first one's failure.
  public static <R> List<R> run(int count, IntFunction<? extends R> work) {
    if (count == 1) {
      return List.of(work.apply(0));
    }
    try (var threads =
        Executors.newThreadPerTaskExecutor(
            Thread.ofPlatform().daemon().name("millrace-replica").factory())) {
      List<Future<R>> results =
          IntStream.range(0, count).mapToObj(r -> threads.<R>submit(() -> work.apply(r))).toList();
      return results.stream().map(ReplicaThreads::await).toList();
    }
  }

  public static <R> R await(Future<R> result) {
    return Futures.await(result, "training");
  }
}
