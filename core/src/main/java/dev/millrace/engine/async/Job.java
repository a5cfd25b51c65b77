package dev.millrace.engine.async;

import dev.millrace.engine.chunk.Chunk;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// The making of one chunk: tasks that may run at once, and then the chunk.
///
/// @param tasks none, if the chunk is ready
/// @param result called once, after the tasks, by the thread that ends the last of them
/// @param weight what the job counts for against the stage's [InFlightLimit]
/// @param bytes an estimate of the chunk's size, which is reserved before the tasks start
/// @param rest given the chunk, returns the feed of any work that the job left undone, or null
public record Job<T>(
    List<Runnable> tasks,
    Supplier<Chunk<T>> result,
    int weight,
    long bytes,
    Function<Chunk<T>, AsyncCursor.@Nullable Feed<T>> rest) {
  public static <T> Job<T> ready(Chunk<T> chunk, int weight) {
    return new Job<>(List.of(), () -> chunk, weight, chunk.bytes(), _ -> null);
  }

  /// Returns a job of one task.
  public static <T> Job<T> of(Supplier<Chunk<T>> work, long bytes) {
    return new Job<>(List.of(() -> {}), work, 1, bytes, _ -> null);
  }

  public Job<T> withRest(Function<Chunk<T>, AsyncCursor.@Nullable Feed<T>> undone) {
    return new Job<>(tasks, result, weight, bytes, undone);
  }
}
