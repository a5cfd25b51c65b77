package dev.millrace.operator;

import dev.millrace.engine.Ahead;
import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Failures;
import dev.millrace.engine.Input;
import dev.millrace.engine.Job;
import dev.millrace.engine.Pace;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.UnaryPlan;
import dev.millrace.tensor.Batch;
import org.jspecify.annotations.Nullable;

/// A parallel `map` fused with the `batch` after it, so that stacking runs in parallel too and the
/// library's steps write straight into their row of the batch. Its positions are those of
/// [BatchPlan].
record MapBatchPlan<A, T>(MapPlan<A, T> map, BatchPlan<T> batch) implements UnaryPlan<A, Batch<T>> {
  @Override
  public Plan<A> input() {
    return map.input();
  }

  @Override
  public Plan<Batch<T>> withInput(Plan<A> other) {
    return batch.withInput(map.withInput(other));
  }

  @Override
  public boolean isParallel() {
    return true;
  }

  @Override
  public String describe() {
    return map.describe() + " + " + batch.describe();
  }

  @Override
  public Cursor<Batch<T>> open(Context context, Position from) {
    if (context.tolerant()) {
      // Which elements share a batch is then known only after they have been mapped.
      return batch.open(context, from);
    }
    var chain = new Chain(map.links(), context);
    Concurrency concurrency = map.concurrency();
    return Ahead.start(
        context,
        new Gatherer(context, chain, from),
        concurrency.width(context, chain.mayBlock()),
        concurrency.workers(context, chain.mayBlock()));
  }

  /// Gathers the inputs of whole batches into jobs.
  private final class Gatherer implements Ahead.Feed<Batch<T>> {
    private final Context context;
    private final Chain chain;
    private final Input<A> in;
    private final String stage = batch.describe();
    private long toSkip;
    private @Nullable Throwable failure;

    Gatherer(Context context, Chain chain, Position from) {
      this.context = context;
      this.chain = chain;
      this.in = new Input<>(context, 0, map.input(), from.input(0));
      this.toSkip = from.skip() * batch.size();
    }

    @Override
    public @Nullable Job<Batch<T>> next() {
      while (toSkip > 0 && in.advance()) {
        toSkip -= in.take(toSkip).size();
      }
      if (failure != null) {
        throw Failures.unchecked(failure, stage);
      }
      int size = batch.size();
      Pace pace = context.stage().pace();
      var inputs = new Chunk<A>(0).startAt(Position.of(in.position()));
      long wanted = (long) Math.max(1, pace.size() / size) * size;
      inputs.reserve((int) Math.min(wanted, context.settings().maxChunk()));
      try {
        // Past the first batch, another is begun only if its inputs are at hand.
        while (inputs.size() < wanted
            && (inputs.size() % size != 0 || inputs.size() == 0 || in.available() >= size)
            && in.advance()) {
          int toBoundary = size - inputs.size() % size;
          in.moveTo(
              inputs,
              Math.min(
                  wanted - inputs.size(),
                  toBoundary + (long) Math.max(0, in.available() - toBoundary) / size * size));
        }
      } catch (Throwable e) {
        failure = e;
      }
      if (inputs.size() == 0 && failure == null) {
        return null;
      }
      // The inputs of an unfinished batch are still mapped, since one of them may fail first.
      boolean keepRemainder = failure == null && !batch.dropRemainder();
      return new Filling<A, T>(
              context,
              chain,
              batch.dense() ? rowStep() : null,
              inputs,
              size,
              keepRemainder,
              batch.dense(),
              stage)
          .job();
    }

    @SuppressWarnings("unchecked") // The link before it gives what it takes.
    private @Nullable RowStep<Object> rowStep() {
      return map.isPure() && map.links().getLast().library() instanceof RowStep<?> step
          ? (RowStep<Object>) step
          : null;
    }

    @Override
    public void close() {
      in.close();
    }
  }
}
