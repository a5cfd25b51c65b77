package dev.millrace.engine.plan;

import static java.util.stream.Collectors.joining;

import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// Refuses a `split` whose parts would mix.
///
/// A split decides by an element's origin, and a joined element, such as a batch, has the origin of
/// its first member. If a shuffle gives that member other neighbours in each epoch, then they move
/// between the parts.
///
/// @param joinedBy the joining stage between the split and the stage that is being opened, or null
///   if there is none
public record SplitGuard(@Nullable Plan<?> joinedBy) {
  /// Checks the stages of `input`, which is about to be split.
  public static void check(Plan<?> input) {
    check(
        input,
        randomness -> randomness.changesNeighbours() || randomness == Randomness.FIXED_ORDER);
  }

  private static void check(Plan<?> plan, Predicate<Randomness> unsafe) {
    plan.stages()
        .filter(stage -> stage.traits().output() == Output.JOINED && hasStage(stage, unsafe))
        .findFirst()
        .ifPresent(SplitGuard::refuse);
  }

  /// Returns the guard for the inputs of `stage`.
  SplitGuard below(Plan<?> stage) {
    return stage.traits().output() == Output.JOINED ? new SplitGuard(stage) : this;
  }

  /// Checks an inner dataset, which is not known until the pass reaches it.
  void checkInner(Plan<?> inner) {
    if (joinedBy != null && hasStage(inner, Randomness::changesNeighbours)) {
      refuse(joinedBy);
    }
    // Inner elements from memory all have their outer element's origin, so only those from files
    // can move.
    if (inner.stages().anyMatch(stage -> !stage.files().isEmpty())) {
      check(inner, Randomness::changesNeighbours);
    }
  }

  private static boolean hasStage(Plan<?> plan, Predicate<Randomness> wanted) {
    return plan.stages().anyMatch(stage -> wanted.test(stage.traits().randomness()));
  }

  private static void refuse(Plan<?> joining) {
    throw new IllegalStateException(
        "'"
            + joining.describe()
            + "' joins other elements in each epoch, so the parts would mix; split before it");
  }
}
