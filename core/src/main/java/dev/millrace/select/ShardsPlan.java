package dev.millrace.select;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Input;
import dev.millrace.engine.Keys;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.Producer;
import dev.millrace.engine.Source;
import dev.millrace.operator.PrefetchPlan;
import dev.millrace.operator.Stacking;
import dev.millrace.tensor.Batch;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/// Batches made of shards, of which this worker hosts those whose number leaves its own.
///
/// Row `j` of step `t` comes from shard `(t * size + j) % shards`, or is left out once that shard
/// has ended. So no worker needs to know how far another's shards reach.
///
/// A position holds the step and, for each hosted shard, its position with the number of turns that
/// it had had by then. Those of all workers [#merge] into one that any number of them can restore.
public record ShardsPlan<T, S>(Sharing<T, S> sharing, List<Plan<T>> shards, int size, boolean dense)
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
  public String describe() {
    return "share";
  }

  private long turns(int shard, long step) {
    return Math.ceilDiv(step * size - shard, shards.size());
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
                      context.fork(shard), 0, new PrefetchPlan<>(shards.get(shard), 0), start)));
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
                : Stacking.stack(rows, 0, rows.size(), dense, "batch(" + size + ")");
        out.add(
            sharing
                .make()
                .apply(
                    context.run().withOrigins(batch, rows, 0), Arrays.copyOf(places, rows.size())),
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
