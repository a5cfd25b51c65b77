package dev.millrace.operator;

import dev.millrace.columns.Columns;
import dev.millrace.engine.async.Job;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.plan.Context;
import dev.millrace.error.DataException;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.Feature;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/// Maps the inputs of one or more batches, and stacks the results.
///
/// When elements are cheap, one task makes several batches. When they are expensive, several tasks
/// share one batch, and each fills its own rows.
final class BatchAssembler<A, T> {
  private final Context context;
  private final FunctionChain chain;
  private final @Nullable RowStep<Object> direct;
  private final Chunk<A> inputs;
  private final int size;
  private final boolean keepRemainder;
  private final boolean dense;
  private final String stage;

  /// The arrays of each batch that is written in place.
  private final AtomicReferenceArray<Columns> columns;

  /// Set when writing in place has failed. The steps are pure, so they are then run again one
  /// element at a time. That gives the same elements and the same failure as separate `map` and
  /// `batch` stages.
  private volatile boolean redo;

  /// Each task's results, when they are not written in place.
  private final AtomicReferenceArray<Chunk<T>> mapped;

  private final int perTask;

  BatchAssembler(
      Context context,
      FunctionChain chain,
      @Nullable RowStep<Object> step,
      Chunk<A> inputs,
      int size,
      boolean keepRemainder,
      boolean dense,
      String stage) {
    this.context = context;
    this.chain = chain;
    this.inputs = inputs;
    this.size = size;
    this.keepRemainder = keepRemainder;
    this.dense = dense;
    this.stage = stage;
    // An element that was mapped before a shuffle may have nothing left to write.
    boolean partial =
        inputs.size() > 0
            && inputs.raw(0) instanceof FunctionChain.Partial(Object _, int functions)
            && functions == chain.length();
    this.direct = partial ? null : step;
    this.perTask = inputs.size() > size ? inputs.size() : context.stage().chunkSizer().size();
    this.columns = new AtomicReferenceArray<>(Math.ceilDiv(inputs.size(), size));
    this.mapped = new AtomicReferenceArray<>(Math.ceilDiv(inputs.size(), perTask));
  }

  Job<Batch<T>> job() {
    var tasks = new ArrayList<Runnable>();
    for (int t = 0; t < mapped.length(); t++) {
      int task = t;
      tasks.add(() -> run(task));
    }
    return new Job<>(
        tasks,
        this::result,
        Math.max(1, tasks.size()),
        inputs.size() * context.stage().chunkSizer().bytesEach());
  }

  private void run(int task) {
    int from = task * perTask;
    int count = Math.min(perTask, inputs.size() - from);
    if (direct == null || !writeInPlace(direct, from, count)) {
      mapped.set(task, chain.apply(inputs.slice(from, count)));
    }
  }

  /// Returns false if the step cannot say the shape of its result beforehand.
  private boolean writeInPlace(RowStep<Object> step, int from, int count) {
    long began = context.settings().clock().nanoTime();
    int before = chain.length() - 1;
    int end = from + count;
    int i = from;
    Columns target = null;

    try {
      while (i < end && !redo) {
        context.run().checkOpen();
        int batch = i / size;
        int first = batch * size;
        inputs.touch(i, Math.min(end - i, size));
        Object input = chain.apply(inputs, i, before);
        target = columnsOf(batch, step, input);
        if (target == null) {
          return false;
        }
        step.write(input, chain.lastKey(inputs, i), target, i - first);
        int last = Math.min(end, first + size);
        for (i++; i < last; i++) {
          step.write(
              before == 0 ? inputs.raw(i) : chain.apply(inputs, i, before),
              chain.lastKey(inputs, i),
              target,
              i - first);
        }
      }
    } catch (Throwable _) {
      redo = true;
    }
    if (target != null && !redo) {
      context
          .stage()
          .chunkSizer()
          .record(
              count, context.settings().clock().nanoTime() - began, count * target.bytesPerRow());
    }
    return true;
  }

  private @Nullable Columns columnsOf(int batch, RowStep<Object> step, Object input) {
    // Tasks that share a batch must not each allocate it.
    synchronized (columns) {
      if (columns.get(batch) == null) {
        Feature<?>[] schema = step.schema(input);
        if (schema != null) {
          columns.set(batch, new Columns(schema, Math.min(size, inputs.size() - batch * size)));
        }
      }
      return columns.get(batch);
    }
  }

  private Chunk<Batch<T>> result() {
    int written = 0;
    for (int task = 0; task < mapped.length(); task++) {
      written += mapped.get(task) == null ? 1 : 0;
    }
    if (redo || (written > 0 && written < mapped.length())) {
      return stack(chain.apply(inputs));
    }
    if (written == 0) {
      return stack(joined());
    }
    var out = new Chunk<Batch<T>>(columns.length()).startAt(inputs.start());
    for (int batch = 0; batch < columns.length(); batch++) {
      if (keepRemainder || inputs.size() - batch * size >= size) {
        out.addFor(
            context.run().withOrigins(columns.get(batch).toBatch(), inputs, batch * size),
            inputs,
            batch * size);
      }
    }
    return out;
  }

  private Chunk<T> joined() {
    if (mapped.length() == 1) {
      return mapped.get(0);
    }
    var all = new Chunk<T>(inputs.size());
    for (int task = 0; task < mapped.length(); task++) {
      Chunk<T> part = mapped.get(task);
      all.addAll(part, 0, part.size());
      Throwable failure = part.failure();
      if (failure != null) {
        return all.failAt(all.size(), failure);
      }
    }
    return all;
  }

  private Chunk<Batch<T>> stack(Chunk<T> elements) {
    var out = new Chunk<Batch<T>>(columns.length()).startAt(inputs.start());
    Throwable failure = elements.failure();
    try {
      for (int from = 0; from < elements.size(); from += Math.min(size, elements.size() - from)) {
        int count = Math.min(size, elements.size() - from);
        if (count == size || (keepRemainder && failure == null)) {
          out.addFor(
              context
                  .run()
                  .withOrigins(Stacking.stack(elements, from, count, dense, stage), elements, from),
              elements,
              from);
        }
      }
    } catch (DataException e) {
      failure = e;
    }
    return failure == null ? out : out.failAt(out.size(), failure);
  }
}
