package dev.millrace.engine.select;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Batching;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.random.Keys;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.operator.PrefetchPlan;
import dev.millrace.operator.Stacking;
import dev.millrace.tensor.Batch;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/// A worker's rows of batches that are filled from several shards in turn.
///
/// The worker reads shard `s` if `s % workers` is its own number. Row `j` of step `t` comes from
/// shard `(t * size + j) % shards`. Once that shard has ended, the row is left out. So no worker
/// needs to know how long another worker's shards are.
///
/// A position holds the step. For each of the worker's shards it also holds the shard's position,
/// and how many turns the shard has had. [#merge] joins the positions of all workers into one,
/// which any number of workers can restore.
public record ShardsPlan<T, S>(
    AutoShard<T, S> sharing, List<Plan<T>> shards, int size, Batching.Form form)
    implements Plan<S> {
  /// Tells these positions from those of other stages.
  private static final long MARK = Long.MIN_VALUE;

  /// Joins the positions that all workers had after one step.
  public static Position merge(List<Position> parts) {
    List<Position> sharded = parts.stream().filter(part -> part.number(0) == MARK).toList();
    if (sharded.isEmpty()) {
      return parts.getFirst();
    }
    List<Position> shards =
        IntStream.range(0, sharded.getFirst().inputs().size())
            .mapToObj(shard ->
                sharded.stream()
                    .map(part -> part.input(shard))
                    .filter(known -> !known.state().isEmpty())
                    .max(Comparator.comparingLong(known -> known.number(0)))
                    .orElse(Position.START))
            .toList();
    return Position.of(
        shards,
        MARK,
        sharded.stream().mapToLong(part -> part.number(1) + part.skip()).max().orElseThrow());
  }

  @Override
  public String id() {
    return "share";
  }

  private long turns(int shard, long step) {
    return Math.ceilDiv(step * size - shard, shards.size());
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.JOINED, Randomness.NONE, Sharding.NONE, Origins.UNTRACKED, Effects.NONE);
  }

  @Override
  public Cursor<S> open(Context context, Position from) {
    return new Producer<>(context, from) {
      private final Map<Integer, Input<T>> hosted = new HashMap<>();
      private final Set<Integer> ended = new HashSet<>();
      private long step = from.number(1);

      {
        for (int shard = sharing.worker(); shard < shards.size(); shard += sharing.workers()) {
          Position known = from.input(shard);
          // A shard whose position is not known is passed through from its start.
          Position start = known.input(0).plus(turns(shard, step) - known.number(0));
          hosted.put(
              shard,
              own(
                  new Input<>(
                      context.forShard(shard),
                      0,
                      new PrefetchPlan<>(shards.get(shard), 0),
                      start)));
        }
      }

      @Override
      protected Position position() {
        List<Position> all =
            IntStream.range(0, shards.size())
                .mapToObj(shard -> {
                  Input<T> in = hosted.get(shard);
                  return in == null
                      ? Position.START
                      : Position.of(in.position(), turns(shard, step));
                })
                .toList();
        return Position.of(all, MARK, step);
      }

      @Override
      protected boolean fill(Chunk<S> out) {
        hosted.values().forEach(Input::open);
        var rows = new Chunk<T>(0);
        var places = new int[size];
        for (int row = 0; row < size; row++) {
          int shard = (int) ((step * size + row) % shards.size());
          Input<T> in = hosted.get(shard);
          if (in != null && in.advance()) {
            places[rows.size()] = row;
            in.moveTo(rows, 1);
          } else if (in != null) {
            ended.add(shard);
          }
        }
        if (rows.size() == 0 && ended.size() == hosted.size()) {
          return false;
        }
        Batch<T> batch =
            rows.size() == 0
                ? Batch.of(List.of())
                : Stacking.stack(rows, 0, rows.size(), form, "batch(" + size + ")");
        out.add(
            sharing
                .make()
                .apply(
                    context.run().withOrigins(batch, rows, 0),
                    Arrays.copyOf(places, rows.size())::clone,
                    OptionalInt.empty()),
            Source.MEMORY,
            step,
            0,
            Keys.mix(context.key(), step));
        step++;
        return true;
      }
    };
  }
}
