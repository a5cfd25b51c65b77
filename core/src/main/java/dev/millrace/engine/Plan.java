package dev.millrace.engine;

import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// One immutable stage of a dataset, with the stages before it.
public interface Plan<T> {
  long UNKNOWN = -1;
  long INFINITE = -2;

  /// Opens a cursor at `from`, which is [Position#START] or came from a cursor of this plan.
  Cursor<T> open(Context context, Position from);

  /// Names the stage for people, with every argument that decides its output.
  String describe();

  /// Returns what, beside [#describe] and the inputs, decides the output: the versions of files,
  /// say. It is empty when that cannot be known, as for a lambda.
  default Optional<String> identity() {
    return Optional.of("");
  }

  default List<Plan<?>> inputs() {
    return List.of();
  }

  /// Returns this stage on other inputs, which give elements of the same types as the present ones.
  default Plan<T> withInputs(List<Plan<?>> others) {
    return this;
  }

  /// Returns the plan that release 0.1.0 would have built from the same calls, for the checkpoints
  /// that it wrote. It is this very plan if nothing differs.
  @SuppressWarnings("ReferenceEquality") // A plan that is unchanged keeps its caches and indexes.
  default Plan<T> asFirstRelease() {
    List<Plan<?>> present = inputs();
    List<Plan<?>> old = present.stream().<Plan<?>>map(Plan::asFirstRelease).toList();
    return IntStream.range(0, old.size()).allMatch(i -> old.get(i) == present.get(i))
        ? this
        : withInputs(old);
  }

  /// Returns `plan` with the element type that the caller knows it to have.
  @SuppressWarnings("unchecked")
  static <T> Plan<T> cast(Plan<?> plan) {
    return (Plan<T>) plan;
  }

  /// Returns the files that this stage's elements may come from, as far as they are known.
  default List<DataFile> originFiles() {
    return files();
  }

  /// Returns the files that this stage lists or reads.
  default List<DataFile> files() {
    return List.of();
  }

  /// Returns the number of elements, [#UNKNOWN] or [#INFINITE].
  default long cardinality() {
    return UNKNOWN;
  }

  /// Returns whether this stage itself counts or repeats without end.
  default boolean loops() {
    return false;
  }

  /// Returns whether the cardinality is [#INFINITE]. It builds no index for a plan that cannot be.
  default boolean isEndless() {
    return stages().anyMatch(Plan::loops) && cardinality() == INFINITE;
  }

  /// Returns whether this stage works on several threads.
  default boolean isParallel() {
    return false;
  }

  /// Returns whether a checkpoint is the same with and without this stage.
  default boolean isTransparent() {
    return false;
  }

  /// Returns whether this stage gives a new order in each epoch.
  default boolean reshuffles() {
    return false;
  }

  /// Returns whether this stage draws random numbers.
  default boolean isRandom() {
    return false;
  }

  /// Returns a faster plan with the same output and the same positions. Only the stages at the top
  /// need change, since each input is rewritten when it is opened.
  default Plan<T> rewritten() {
    return this;
  }

  /// Returns this stage and all before it.
  default Stream<Plan<?>> stages() {
    return Stream.concat(Stream.of(this), inputs().stream().flatMap(Plan::stages));
  }

  /// Returns the number of random stages, which is the `stage` in the next one's random key. Other
  /// stages do not count, so that adding a `map` or a `prefetch` changes no order.
  default int randomStages() {
    return (int) stages().filter(Plan::isRandom).count();
  }
}
