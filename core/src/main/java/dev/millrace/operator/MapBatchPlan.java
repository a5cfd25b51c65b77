package dev.millrace.operator;

import dev.millrace.engine.async.AsyncCursor;
import dev.millrace.engine.async.Job;
import dev.millrace.engine.async.TaskPolicy;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Failures;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Concurrency;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.stage.StageState;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.engine.tuning.ChunkSizer;
import dev.millrace.tensor.Batch;
import java.util.Optional;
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
  public Concurrency concurrency() {
    return map.concurrency();
  }

  @Override
  public Object limitOwner() {
    return map.limitOwner();
  }

  @Override
  public Optional<String> speedAdvice(StageState measured) {
    return map.speedAdvice(measured);
  }

  @Override
  public String describe() {
    return map.describe() + " + " + batch.describe();
  }

  @Override
  public String id() {
    return map.id() + " + " + batch.id();
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.JOINED,
        map.traits().randomness(),
        Sharding.NONE,
        Origins.UNTRACKED,
        map.traits().effects());
  }

  @Override
  public Cursor<Batch<T>> open(Context context, Position from) {
    if (context.skipsErrors()) {
      // When errors are skipped, the members of a batch are not known until they have been mapped.
      return batch.open(context, from);
    }
    var chain = new FunctionChain(map.functions(), context);

    return AsyncCursor.start(
        context,
        new Gatherer(context, chain, from),
        TaskPolicy.of(context, concurrency(), chain.mayBlock()));
  }

  /// Gathers the inputs of whole batches into jobs.
  private final class Gatherer implements AsyncCursor.Feed<Batch<T>> {
    private final Context context;
    private final FunctionChain chain;
    private final Input<A> in;
    private final String stage = batch.describe();
    private long toSkip;
    private @Nullable Throwable failure;

    Gatherer(Context context, FunctionChain chain, Position from) {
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
      ChunkSizer sizer = context.stage().chunkSizer();
      var inputs = new Chunk<A>(0).startAt(Position.of(in.position()));
      long wanted = (long) Math.max(1, sizer.size() / size) * size;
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
      return new BatchAssembler<A, T>(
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

    @SuppressWarnings(
        "unchecked") // The function before the step gives the type that the step takes.
    private @Nullable RowStep<Object> rowStep() {
      return map.isPure() && map.functions().getLast().step() instanceof RowStep<?> step
          ? (RowStep<Object>) step
          : null;
    }

    @Override
    public void close() {
      in.close();
    }
  }
}
