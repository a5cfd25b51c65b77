package dev.millrace.loader.counts;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.group.WorkerGroup;
import dev.millrace.engine.threads.CpuPool;
import dev.millrace.format.index.Finding;
import dev.millrace.stored.ElementCodec;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Divides the reading that [Finding]s take among the ranks of a job.
///
/// Ranks need not be able to talk. Each does its own share first, and keeps the results in the
/// folder of indexes. It then takes the others' from there, and does by itself those that do not
/// come.
///
/// @param group null unless the ranks can send each other their results, for which all must make
///   the same calls
/// @param checkOpen throws if the work is no longer wanted
public record Ranks(int rank, int size, @Nullable WorkerGroup group, Runnable checkOpen) {
  public static final Ranks ALONE = new Ranks(0, 1, null, () -> {});

  /// Enough to keep the cores busy, and to hide a network's latency.
  private static final int AT_ONCE = Math.max(8, CpuPool.SHARED.threads());

  private static final Duration PAUSE = Duration.ofMillis(50);

  /// Something to find out, and the reading that does.
  public record Task(Finding finding, Supplier<List<?>> reading) {
    List<?> result() {
      return finding.orElse(reading);
    }
  }

  public static Ranks of(WorkerGroup group) {
    return new Ranks(group.worker(), group.workers(), group.workers() > 1 ? group : null, () -> {});
  }

  /// Returns the result of each task.
  public List<List<?>> results(List<Task> tasks) {
    var results = new ConcurrentHashMap<Integer, List<?>>();
    // Neighbouring tasks are for different ranks, and each rank goes on with those of the next.
    List<Integer> order =
        IntStream.range(0, tasks.size())
            .boxed()
            .sorted(Comparator.comparingInt(task -> Math.floorMod(task - rank, size)))
            .toList();
    List<Integer> own = order.stream().filter(task -> task % size == rank).toList();
    Consumer<Integer> work = task -> results.put(task, tasks.get(task).result());
    if (group != null) {
      exchange(
          group,
          tasks,
          group.inParallel(() -> {
            each(own, work);
            return own.stream().map(task -> List.of(task, results.get(task))).toList();
          }),
          results);
    } else {
      long began = System.nanoTime();
      each(own, work);
      awaitOthers(tasks, order, results, System.nanoTime() - began);
      each(order.stream().filter(task -> !results.containsKey(task)).toList(), work);
    }
    return IntStream.range(0, tasks.size())
        .<List<?>>mapToObj(task -> requireNonNull(results.get(task)))
        .toList();
  }

  private static void exchange(
      WorkerGroup group, List<Task> tasks, List<?> own, Map<Integer, List<?>> results) {
    for (byte[] sent : group.allGather(ElementCodec.toBytes(own))) {
      for (Object each : (List<?>) ElementCodec.fromBytes(sent)) {
        var task = (Integer) ((List<?>) each).getFirst();
        var result = (List<?>) ((List<?>) each).getLast();
        results.computeIfAbsent(task, _ -> tasks.get(task).finding.orElse(() -> result));
      }
    }
  }

  /// The others have about as much to read, so a rank waits for their next result as long as its
  /// own share took.
  private void awaitOthers(
      List<Task> tasks, List<Integer> order, Map<Integer, List<?>> results, long patience) {
    for (long lastNews = System.nanoTime(); ; LockSupport.parkNanos(PAUSE.toNanos())) {
      checkOpen.run();
      List<Integer> awaited =
          order.stream()
              .filter(task -> !results.containsKey(task) && !tasks.get(task).finding.isTrifling())
              .toList();
      int known = results.size();
      each(
          awaited,
          task -> tasks.get(task).finding.find().ifPresent(result -> results.put(task, result)));
      lastNews = results.size() > known ? System.nanoTime() : lastNews;
      if (results.size() - known == awaited.size() || System.nanoTime() - lastNews > patience) {
        return;
      }
    }
  }

  /// Does some work on several items at once. If several fail, it throws the failure of the first.
  static <T> void each(List<T> items, Consumer<T> work) {
    items.stream()
        .gather(
            Gatherers.mapConcurrent(
                AT_ONCE,
                item -> {
                  work.accept(item);
                  return item;
                }))
        .forEach(_ -> {});
  }
}
