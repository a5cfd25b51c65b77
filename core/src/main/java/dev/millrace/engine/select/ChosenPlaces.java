package dev.millrace.engine.select;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.RowRun;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.NumberedPlan;
import dev.millrace.engine.plan.PlaceRuns;
import dev.millrace.engine.plan.Places;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.stage.StageState;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.engine.tuning.ChunkSizer;
import dev.millrace.tensor.RecordBatch;
import java.util.Optional;
import java.util.function.UnaryOperator;

/// The elements of `input` at the places that a worker takes. It has no positions of its own.
public record ChosenPlaces<T>(Plan<T> input, Places places) implements UnaryPlan<T, T> {
  private static final int MOST_MADE = 2048;

  /// Returns those elements of `plan`, whose maps and reads are done for no others.
  ///
  /// @param reordering changes the stages that decide the order
  public static <T> Plan<T> of(Plan<T> plan, Places places, UnaryOperator<Plan<?>> reordering) {
    DeferredWork deferred = DeferredWork.of(plan);
    return deferred.work().over(new ChosenPlaces<>(reordering.apply(deferred.selection()), places));
  }

  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new ChosenPlaces<>(other, places);
  }

  @Override
  public String id() {
    return "own rows";
  }

  @Override
  public String describe() {
    return input.divisible().isPresent() || input.numbered().isPresent() ? input.describe() : id();
  }

  @Override
  public Optional<String> speedAdvice(StageState measured) {
    return input.speedAdvice(measured);
  }

  @Override
  public Traits traits() {
    return new Traits(Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public Optional<Plan<RowRun>> inRuns(UnaryOperator<RecordBatch> finish) {
    return input.divisible().flatMap(source -> source.inRuns(finish, places));
  }

  @Override
  public Cursor<T> open(Context context, Position unused) {
    return input
        .divisible()
        .map(source -> source.open(context, places))
        .orElseGet(() ->
            input
                .numbered()
                .map(source -> made(context, source.maker(context)))
                .orElseGet(() -> picked(context)));
  }

  private Cursor<T> made(Context context, NumberedPlan.Maker<T> maker) {
    var runs = new PlaceRuns(places);
    return new Producer<>(context, Position.START) {
      private int size = 16;

      @Override
      public boolean isReady() {
        return true;
      }

      @Override
      protected boolean fill(Chunk<T> out) {
        while (out.size() < Math.min(size, context.settings().maxChunk()) && runs.advance()) {
          maker.add(runs.take(1), out);
        }
        size =
            Math.clamp(
                ChunkSizer.CHUNK_BYTES * out.size() / Math.max(1, out.bytes()), 1, MOST_MADE);
        return runs.advance();
      }
    };
  }

  private Cursor<T> picked(Context context) {
    var runs = new PlaceRuns(places);
    return new Producer<>(context, Position.START) {
      private long passed = runs.advance() ? runs.next() : 0;
      private final Input<T> in = input(input, Position.START.plus(passed));

      @Override
      protected boolean fill(Chunk<T> out) {
        if (!runs.advance() || !in.advance()) {
          return false;
        }
        while (in.available() > 0 && runs.advance()) {
          int count =
              (int)
                  Math.min(
                      in.available(), passed < runs.next() ? runs.next() - passed : runs.left());
          int first = in.consume(count);
          if (passed == runs.next()) {
            out.addAll(in.chunk(), first, count);
            runs.take(count);
          }
          passed += count;
        }
        return true;
      }
    };
  }
}
