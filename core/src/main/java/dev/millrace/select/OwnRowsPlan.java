package dev.millrace.select;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Batching;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.operator.BatchPlan;
import dev.millrace.tensor.Batch;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/// Picks a worker's rows of each global batch before they are read or mapped. Its positions are
/// those of the batch that it stands for.
record OwnRowsPlan<T, S>(AutoShard<T, S> sharing, Batching batch, DeferredWork deferred)
    implements Plan<S> {
  @Override
  public String id() {
    return "share";
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.JOINED, Randomness.NONE, Sharding.NONE, Origins.UNTRACKED, Effects.NONE);
  }

  @Override
  public Cursor<S> open(Context context, Position from) {
    int first = sharing.firstRow(batch.size(), sharing.worker());
    int end = sharing.firstRow(batch.size(), sharing.worker() + 1);
    var starts = new ConcurrentLinkedQueue<GlobalBatch>();
    var pick =
        new Pick<>(
            deferred.selection(),
            from.input(0).plus(from.skip() * batch.size()),
            batch,
            first,
            end,
            starts);
    Plan<Batch<T>> own =
        new BatchPlan<T>(deferred.work().over(pick), end - first, false, batch.dense());
    return new Cursor<>(context) {
      private final Input<Batch<T>> in = input(own, Position.START);

      @Override
      protected @Nullable Chunk<S> pull() {
        boolean more = in.advance();
        GlobalBatch start = starts.peek();
        if (start == null) {
          return null;
        }
        var out = new Chunk<S>(1).startAt(Position.of(start.position));
        if (!more) {
          // The last batch ended before this worker's rows.
          out.add(
              sharing.share(Batch.of(List.of()), first, starts.remove().size),
              Source.MEMORY,
              0,
              0,
              0);
        }
        while (in.available() > 0) {
          int index = in.consume(1);
          out.addFor(
              sharing.share(in.chunk().get(index), first, starts.remove().size), in.chunk(), index);
        }
        return out;
      }
    };
  }

  /// Where a global batch starts, and how many rows it has.
  private record GlobalBatch(Position position, int size) {}

  /// Gives rows `first` to `end` of each global batch, after noting where that batch starts.
  private record Pick<E>(
      Plan<E> input, Position from, Batching batch, int first, int end, Queue<GlobalBatch> starts)
      implements UnaryPlan<E, E> {
    @Override
    public String id() {
      return "own rows";
    }

    @Override
    public Traits traits() {
      return new Traits(
          Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.NONE);
    }

    @Override
    public Plan<E> withInput(Plan<E> other) {
      return new Pick<>(other, from, batch, first, end, starts);
    }

    @Override
    public Cursor<E> open(Context context, Position unused) {
      return new Producer<>(context, Position.START) {
        private final Input<E> in = input(input, from);
        private Position start = from;
        private Chunk<E> own = new Chunk<>(0);
        private int row;

        @Override
        protected boolean fill(Chunk<E> out) {
          if (!in.advance()) {
            if (row > 0 && !batch.dropRemainder()) {
              emit(out);
            }
            return false;
          }
          while (in.available() > 0) {
            int count =
                Math.min(
                    in.available(), (row < first ? first : row < end ? end : batch.size()) - row);
            if (row >= first && row < end) {
              in.moveTo(own, count);
            } else {
              in.consume(count);
            }
            row += count;
            if (row == batch.size()) {
              emit(out);
            }
          }
          return true;
        }

        private void emit(Chunk<E> out) {
          starts.add(new GlobalBatch(start, row));
          out.addAll(own, 0, own.size());
          own = new Chunk<>(0);
          start = in.position();
          row = 0;
        }
      };
    }
  }
}
