package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Keys;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.Source;
import dev.millrace.engine.UnaryPlan;
import dev.millrace.storage.DataFile;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// One part of a `split`. Exact.
///
/// An element's part is a hash of the seed, its file's [name][SplitNames] and its record number.
/// Neither the epoch nor the order enters, so the parts never overlap.
public record SplitPlan<T>(
    Plan<T> input, SplitNames names, double fraction, long seed, boolean validation)
    implements UnaryPlan<T, T> {
  /// Returns the stage, if there is one, that would make an element's origin depend on the epoch:
  /// one that merges elements after a random stage has changed their order or choice.
  public static Optional<Plan<?>> unstableStage(Plan<?> plan) {
    return plan.stages()
        .filter(stage ->
            stage instanceof BatchPlan
                || stage instanceof WindowPlan
                || stage instanceof GroupPlan
                || stage instanceof ZipPlan
                || stage instanceof ScanPlan)
        .filter(stage ->
            stage.stages().anyMatch(before -> before.isRandom() && !(before instanceof MapPlan)))
        .findFirst();
  }

  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new SplitPlan<>(other, names, fraction, seed, validation);
  }

  @Override
  public Optional<String> identity() {
    return Optional.of(names.anyRepeats() ? "repeated names by path" : "");
  }

  @Override
  public Plan<T> asFirstRelease() {
    return names.anyRepeats()
        ? new SplitPlan<>(input.asFirstRelease(), SplitNames.BASE_NAMES, fraction, seed, validation)
        : UnaryPlan.super.asFirstRelease();
  }

  @Override
  public String describe() {
    return "split(" + fraction + ", seed " + seed + ")." + (validation ? "validation" : "train");
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new ElementCursor<>(context, this, from) {
      private @Nullable Source source;
      private long sourceKey;

      @Override
      @SuppressWarnings("ReferenceEquality") // Only to save hashing the name again.
      void accept(Chunk<T> chunk, int index, Chunk<T> out) {
        if (chunk.source(index) != source) {
          source = chunk.source(index);
          DataFile file = source.file();
          sourceKey =
              file == null
                  ? Keys.of(seed)
                  : names.of(file).chars().asLongStream().reduce(Keys.of(seed), Keys::mix);
        }
        if (Keys.unit(sourceKey, chunk.record(index)) < fraction == validation) {
          out.add(chunk, index);
        }
      }

      @Override
      protected Position position() {
        return Position.of(in.position());
      }
    };
  }
}
