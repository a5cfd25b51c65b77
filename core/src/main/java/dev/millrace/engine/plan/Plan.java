package dev.millrace.engine.plan;

import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.RowRun;
import dev.millrace.engine.stage.StageState;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Traits;
import dev.millrace.storage.DataFile;
import dev.millrace.tensor.RecordBatch;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/// One immutable stage of a dataset, together with the stages before it.
///
/// Every stage can be opened, has an identifier, and declares its [Traits]. The other methods have
/// defaults that are safe: they claim no ability.
public interface Plan<T> {
  long UNKNOWN = -1;
  long INFINITE = -2;

  /// Opens a cursor at `from`, which is [Position#START] or came from a cursor of this plan.
  Cursor<T> open(Context context, Position from);

  Traits traits();

  /// Identifies the operator and the arguments that decide its output. Checkpoints and caches store
  /// a hash of it, so it must never change once it has been released.
  String id();

  /// Names the stage in messages and statistics. This text is free to change.
  default String describe() {
    return id();
  }

  /// Returns what else decides the output, beside [#id] and the inputs: the versions of files, say.
  /// It is frozen as the identifier is. It is empty if that cannot be known, as for a lambda.
  default Optional<String> fingerprint() {
    return Optional.of("");
  }

  /// Returns the number of elements, [#UNKNOWN] or [#INFINITE].
  default long cardinality() {
    return UNKNOWN;
  }

  default Concurrency concurrency() {
    return Concurrency.SEQUENTIAL;
  }

  /// Returns an object that is the same in all copies of this stage. The copies share the limits
  /// that the user set, such as the number of parallel calls.
  default Object limitOwner() {
    return this;
  }

  // Inputs and files.

  default List<Plan<?>> inputs() {
    return List.of();
  }

  /// Returns the inputs whose elements may reach the output. Any others only steer the stage.
  default List<Plan<?>> elementInputs() {
    return inputs();
  }

  /// Returns this stage on other inputs, whose elements have the same types as the present ones.
  default Plan<T> withInputs(List<Plan<?>> others) {
    return this;
  }

  /// Returns the files that this stage lists or reads.
  default List<DataFile> files() {
    return List.of();
  }

  /// Returns the files that this stage's elements may name as their origin, as far as they are
  /// known.
  default List<DataFile> originFiles() {
    return files();
  }

  // Abilities that only some stages have.

  /// Returns this stage if it can make any element from its number.
  default Optional<NumberedPlan<T>> numbered() {
    return Optional.empty();
  }

  /// Returns this stage if it can give a worker's elements alone, though not any element by its
  /// number.
  default Optional<Divisible<T>> divisible() {
    return Optional.empty();
  }

  /// Returns this stage if it gives batches, and can make a worker's rows of each alone.
  default Optional<Portioned<?>> portioned() {
    return Optional.empty();
  }

  /// Returns a plan that gives this stage's [SharedRows] in runs, if it has one. A bad row is a run
  /// of its own. That plan is opened at this one's positions, and has none of its own.
  ///
  /// @param finish gives columns their final form, which the plan does where it can
  default Optional<Plan<RowRun>> inRuns(UnaryOperator<RecordBatch> finish) {
    return Optional.empty();
  }

  /// Returns a plan that reads the same records through indexes, if this source has one.
  default Optional<Plan<T>> indexed() {
    return Optional.empty();
  }

  /// Returns this stage if it can be read in blocks of its own, but not by number.
  default Optional<BlockSource<T>> blocks() {
    return Optional.empty();
  }

  /// Returns which input elements come, if that can be computed from their numbers.
  default Optional<Order> selection() {
    return Optional.empty();
  }

  /// Returns how the stage groups its input, if it is a plain `batch`.
  default Optional<Batching> batching() {
    return Optional.empty();
  }

  /// Returns one part of this plan. It is called only where the [Sharding] trait allows it.
  default Plan<T> part(Part part) {
    return withInputs(inputs().stream().<Plan<?>>map(input -> input.part(part)).toList());
  }

  /// For a stage with [Sharding#OWN_PARTS], returns the size of a part in any one unit.
  default long sizeOf(Part part) {
    return part.of(files()).stream().mapToLong(file -> file.stat().size()).sum();
  }

  /// For a stage with [Output#INNER_DATASETS], returns what is known of those datasets.
  default Optional<InnerRandomness> innerRandomness() {
    return Optional.empty();
  }

  /// Returns whether this stage itself counts or repeats without end.
  default boolean loops() {
    return false;
  }

  /// Returns whether the plan can be read without downloading a file just to index it.
  default boolean hasCheapIndex() {
    return true;
  }

  /// Returns whether a checkpoint is the same with and without this stage.
  default boolean isTransparent() {
    return traits().output() == Output.UNCHANGED;
  }

  /// Returns whether the same calls may have built another stage in the releases that wrote version
  /// 1 of the input checkpoint. Such a checkpoint is then migrated, and not refused.
  default boolean isRevised() {
    return false;
  }

  /// Returns a stage that the same calls have built in an earlier release, and that gave another
  /// order. A checkpoint that holds it goes back to the start of its epoch.
  default Optional<Plan<?>> superseded() {
    return Optional.empty();
  }

  /// Returns whether this stage may give elements from a file of its own, in place of its input's.
  default boolean storesElements() {
    return false;
  }

  /// Returns a faster plan with the same output and the same positions. Only the last stages need
  /// to change, since each input is rewritten when it is opened.
  default Plan<T> rewritten() {
    return this;
  }

  // Advice.

  /// Returns what `explain()` should warn of in this stage.
  ///
  /// @param estimatedCount estimates how many elements a plan has, or gives 0
  default List<String> pitfalls(ToLongFunction<Plan<?>> estimatedCount) {
    return List.of();
  }

  /// Returns what a user can do when this stage is the bottleneck.
  default Optional<String> speedAdvice(StageState measured) {
    return Optional.empty();
  }

  // Questions about the whole plan.

  /// Returns this stage and all before it, each stage before its inputs.
  default Stream<Plan<?>> stages() {
    return stages(Plan::inputs);
  }

  /// Like [#stages()], but through the inputs that `inputsOf` gives. It uses no recursion, since a
  /// plan may be thousands of stages deep.
  default Stream<Plan<?>> stages(Function<Plan<?>, List<Plan<?>>> inputsOf) {
    var all = new ArrayList<Plan<?>>();
    var waiting = new ArrayDeque<Plan<?>>(4);
    for (Plan<?> stage = this; stage != null; stage = waiting.poll()) {
      all.add(stage);
      inputsOf.apply(stage).reversed().forEach(waiting::push);
    }
    return all.stream();
  }

  /// Returns whether this stage itself draws random numbers.
  default boolean isRandom() {
    return traits().randomness() != Randomness.NONE;
  }

  /// Returns the number of random stages, which the next random stage mixes into its key. Other
  /// stages do not count, so adding a `map` or a `prefetch` changes no order.
  default int randomStages() {
    int count = isRandom() ? 1 : 0;
    return inputs().isEmpty() ? count : (int) stages().filter(Plan::isRandom).count();
  }

  /// Returns whether any stage gives a new order in each epoch. Inner datasets count once they have
  /// been seen.
  default boolean reshuffles() {
    return stages()
        .anyMatch(stage ->
            stage.traits().randomness() == Randomness.NEW_ORDER
                || stage.innerRandomness().filter(InnerRandomness::reshuffles).isPresent());
  }

  /// Returns whether the cardinality is [#INFINITE]. It builds no index for a plan that has no
  /// loop.
  default boolean isEndless() {
    return stages().anyMatch(Plan::loops) && cardinality() == INFINITE;
  }

  /// Returns `plan` with the element type that the caller knows it to have.
  @SuppressWarnings("unchecked")
  static <T> Plan<T> cast(Plan<?> plan) {
    return (Plan<T>) plan;
  }
}
