package dev.millrace.loader.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Portioned;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.select.AutoShard;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Row;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.IntStream;

/// The batches of tables that change. Each position holds the tables' versions, so a checkpoint
/// opens those again, and the later epochs keep to them.
///
/// @param opener plans the tables at some versions
/// @param present what the latest pass has read, which the shares of one dataset have in common
/// @param division makes this stage's elements of the global batches
public record PinnedPlan<S>(
    Function<Map<String, String>, Pinned> opener,
    AtomicReference<Pinned> present,
    Function<Plan<Batch<Row>>, Plan<S>> division)
    implements Plan<S>, Portioned<Row> {
  /// The global batches at some versions.
  public record Pinned(Map<String, String> versions, Plan<Batch<Row>> batches) {
    /// The paths are left out, since a table may have moved.
    long[] numbers() {
      return String.join("\n", new TreeMap<>(versions).values()).chars().asLongStream().toArray();
    }

    Map<String, String> versionsIn(Position position) {
      Iterator<String> stored =
          position.state().stream()
              .map(letter -> Character.toString(letter.intValue()))
              .collect(joining())
              .lines()
              .iterator();
      var others = new TreeMap<>(versions);
      others.replaceAll((_, _) -> stored.next());
      return others;
    }
  }

  /// Starts with `newest`.
  public static Plan<Batch<Row>> of(Pinned newest, Function<Map<String, String>, Pinned> opener) {
    return new PinnedPlan<>(
        opener,
        new AtomicReference<>(newest),
        batches -> shares(batches, 0, 1, (rows, _, _) -> rows));
  }

  private static <S> Plan<S> shares(
      Plan<Batch<Row>> batches, int worker, int workers, Maker<Row, S> maker) {
    return new AutoShard<Row, S>(
            batches,
            worker,
            workers,
            (rows, places, size) ->
                maker.apply(
                    rows, IntStream.of(places.get()).findFirst().orElse(0), size.orElseThrow()),
            AutoShard::data)
        .plan();
  }

  private Pinned pinned() {
    return requireNonNull(present.get());
  }

  @Override
  public String id() {
    return "table"
        + pinned()
            .batches
            .stages()
            .map(stage -> stage.id().replaceAll(" at version [^ ]*(, [^ ]*)*", ""))
            .toList();
  }

  @Override
  public String describe() {
    return "table at version " + String.join(", ", pinned().versions.values());
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.FROM_FILES,
        pinned().batches.reshuffles() ? Randomness.NEW_ORDER : Randomness.NONE,
        Sharding.NONE,
        Origins.UNTRACKED,
        Effects.NONE);
  }

  @Override
  public Optional<String> fingerprint() {
    return Optional.empty();
  }

  @Override
  public long cardinality() {
    return pinned().batches.cardinality();
  }

  @Override
  public Optional<Portioned<?>> portioned() {
    return Optional.of(this);
  }

  @Override
  public <T> Plan<T> sharesOf(int worker, int workers, Maker<Row, T> maker) {
    return new PinnedPlan<>(opener, present, batches -> shares(batches, worker, workers, maker));
  }

  @Override
  public Cursor<S> open(Context context, Position from) {
    Pinned read =
        from.state().isEmpty()
            ? pinned()
            : present.updateAndGet(known ->
                known.versionsIn(from).equals(known.versions)
                    ? known
                    : opener.apply(known.versionsIn(from)));
    return new Producer<>(context, Position.START) {
      private final Input<S> in =
          own(
              new Input<>(
                  context, 0, division.apply(read.batches), from.input(0).plus(from.skip())));

      @Override
      protected Position position() {
        return Position.of(in.position(), read.numbers());
      }

      @Override
      protected boolean fill(Chunk<S> out) {
        return in.advance() && in.moveTo(out, in.available()) > 0;
      }
    };
  }
}
