package dev.millrace.operator;

import dev.millrace.engine.async.AsyncCursor;
import dev.millrace.engine.async.Job;
import dev.millrace.engine.async.TaskPolicy;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Fault;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Batching;
import dev.millrace.engine.plan.Concurrency;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.error.DataException;
import dev.millrace.tensor.Batch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Makes batches from which bad elements are left out. No other element moves into their places, so
/// a worker needs to know nothing of the bad elements in the others' shares.
final class ShortBatches<T> implements AsyncCursor.Feed<Batch<T>> {
  private final Context context;
  private final BatchPlan<T> plan;
  private final Batching.Skipping skipping;
  private final Input<T> in;
  private long skipped;

  private ShortBatches(
      Context context, BatchPlan<T> plan, Batching.Skipping skipping, Position from) {
    this.context = context;
    this.plan = plan;
    this.skipping = skipping;
    this.in =
        new Input<>(
            plan.below(context).withSkipsErrors(true),
            0,
            plan.input(),
            from.input(0).plus(from.skip() * plan.size()));
  }

  static <T> Cursor<Batch<T>> open(
      Context context, BatchPlan<T> plan, Batching.Skipping skipping, Position from) {
    return AsyncCursor.start(
        context,
        new ShortBatches<>(context, plan, skipping, from),
        TaskPolicy.of(context, Concurrency.TUNED, false));
  }

  /// Reports a bad element, which is the pass's `count`th, or throws if that is one too many.
  static void skip(
      DataException failure,
      long count,
      Batching.Skipping skipping,
      Context context,
      String stage) {
    SkipErrorsPlan.requireFew(count, skipping.most(), failure, stage);
    context.run().countSkipped();
    skipping.listener().accept(failure);
  }

  @Override
  public @Nullable Job<Batch<T>> next() {
    Position start = Position.of(in.position());
    var all = new Chunk<T>(0);
    while (all.size() < plan.size() && in.advance()) {
      in.moveTo(all, plan.size() - all.size());
    }
    if (all.size() < (plan.grouping().dropRemainder() ? plan.size() : 1)) {
      return null;
    }
    var valid = new Chunk<T>(all.size());
    for (int i = 0; i < all.size(); i++) {
      if (all.raw(i) instanceof Fault(DataException failure)) {
        skip(failure, ++skipped, skipping, context, plan.describe());
      } else {
        valid.addAll(all, i, 1);
      }
    }
    return Job.of(
        () -> {
          var out = new Chunk<Batch<T>>(1).startAt(start);
          out.addFor(
              valid.size() == 0
                  ? Batch.of(List.of())
                  : context
                      .run()
                      .withOrigins(
                          Stacking.stack(
                              valid, 0, valid.size(), plan.grouping().form(), plan.describe()),
                          valid,
                          0),
              all,
              0);
          return out;
        },
        valid.bytes());
  }

  @Override
  public void close() {
    in.close();
  }
}
