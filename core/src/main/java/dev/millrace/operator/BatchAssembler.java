package dev.millrace.operator;

import dev.millrace.engine.async.Job;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Failures;
import dev.millrace.engine.plan.Batching;
import dev.millrace.engine.plan.Context;
import dev.millrace.error.DataException;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// Maps the inputs of one or more batches, and stacks the results.
///
/// When elements are cheap, one task makes several batches. When they are expensive, several tasks
/// share one batch. A parser makes its columns directly, and an [InPlaceStep] writes into its
/// batch.
///
/// Those steps are pure. So if either way meets a bad element, they are run again one element at a
/// time, which gives the same elements and the same failure as separate `map` and `batch` stages.
final class BatchAssembler<A, T> {
  /// Tasks share a parser's batch only if that is more than this many chunks of work.
  private static final int MOST_CHUNKS_IN_A_TASK = 64;

  /// A parser is taken to make at least this many rows in one chunk of work.
  private static final int PARSED_IN_A_CHUNK = 256;

  private final Context context;
  private final MapBatchPlan<A, T> plan;
  private final FunctionChain chain;
  private final Chunk<A> inputs;
  private final int size;
  private final Batching.Form form;
  private final boolean keepRemainder;
  private final int perTask;
  private final @Nullable InPlaceBatches inPlace;

  /// Each task's results, if it has mapped its elements one by one.
  private final AtomicReferenceArray<Chunk<T>> mapped;

  /// Each task's results, if it has parsed them: its rows of each batch.
  private final AtomicReferenceArray<List<RecordBatch>> parsed;

  /// What a parser or a step in place has thrown.
  private volatile @Nullable DataException doubt;

  BatchAssembler(
      Context context,
      MapBatchPlan<A, T> plan,
      FunctionChain chain,
      Chunk<A> inputs,
      boolean keepRemainder) {
    this.context = context;
    this.plan = plan;
    this.chain = chain;
    this.inputs = inputs;
    this.size = plan.batch().size();
    this.form = plan.batch().grouping().form();
    this.keepRemainder = keepRemainder;
    // An element that was mapped before a shuffle may have nothing left to write.
    boolean done =
        inputs.size() > 0
            && inputs.raw(0) instanceof FunctionChain.Partial(Object _, int functions)
            && functions == chain.length();
    this.inPlace =
        !done
                && form != Batching.Form.LISTED
                && plan.map().isPure()
                && plan.map().functions().getLast().step() instanceof InPlaceStep step
            ? new InPlaceBatches(step, inputs.size(), size, context.handOver())
            : null;
    int chunk = context.stage().chunkSizer().size();
    boolean whole =
        chain.isInBulk(inputs)
            && size <= (long) MOST_CHUNKS_IN_A_TASK * Math.max(chunk, PARSED_IN_A_CHUNK);
    this.perTask = whole || inputs.size() > size ? Math.max(1, inputs.size()) : chunk;
    this.mapped = new AtomicReferenceArray<>(Math.ceilDiv(inputs.size(), perTask));
    this.parsed = new AtomicReferenceArray<>(mapped.length());
  }

  Job<Batch<T>> job() {
    List<Runnable> tasks =
        IntStream.range(0, mapped.length()).<Runnable>mapToObj(task -> () -> run(task)).toList();
    long bytes = context.stage().chunkSizer().bytesToReserve(inputs.size());
    return new Job<>(tasks, this::result, Math.max(1, tasks.size()), bytes, _ -> null);
  }

  /// Returns the inputs of the batches that the job left unmade, because they grew too large.
  Optional<Chunk<A>> unmapped() {
    Chunk<T> done = mapped.length() == 1 ? mapped.get(0) : null;
    if (done == null || done.size() == inputs.size()) {
      return Optional.empty();
    }
    Chunk<A> rest = inputs.slice(done.size(), inputs.size() - done.size());
    return Optional.of(rest.startAt(inputs.start().input(0).plus(done.size())));
  }

  private void run(int task) {
    int from = task * perTask;
    int count = Math.min(perTask, inputs.size() - from);
    long began = context.settings().clock().nanoTime();
    try {
      long bytes =
          chain.isInBulk(inputs)
              ? parse(task, from, from + count)
              : inPlace == null ? -1 : write(inPlace, from, from + count);
      if (bytes >= 0) {
        context
            .stage()
            .chunkSizer()
            .record(count, context.settings().clock().nanoTime() - began, bytes);
        return;
      }
    } catch (DataException e) {
      doubt = e;
      return;
    }
    mapped.set(task, chain.applyWhileSmall(inputs.slice(from, count), size));
  }

  /// Returns the bytes that were made.
  private long parse(int task, int from, int end) {
    var parts = new ArrayList<RecordBatch>();
    long bytes = 0;
    // Rows are gathered all at once, so that they share the cache lines that each column is read
    // in.
    int most = chain.gathers() ? end - from : size;
    for (int at = from; at < end; at += most) {
      context.run().checkOpen();
      RecordBatch rows = chain.parse(inputs, at, Math.min(most, end - at));
      bytes += rows.bytes();
      for (int first = 0; first < rows.rows(); first += parts.getLast().rows()) {
        parts.add(rows.slice(first, first + Math.min(size, rows.rows() - first)));
      }
    }
    parsed.set(task, parts);
    return bytes;
  }

  /// Returns the bytes that were written, or -1 if the step cannot say the shape of its result
  /// beforehand.
  private long write(InPlaceBatches batches, int from, int end) {
    long bytes = 0;
    for (int i = from; i < end && doubt == null; i++) {
      context.run().checkOpen();
      Object row = chain.apply(inputs, i, chain.length() - 1);
      try {
        long written = batches.write((Row) row, chain.lastKey(inputs, i), i);
        if (written < 0) {
          return -1;
        }
        bytes += written;
      } catch (RuntimeException e) {
        throw Failures.locate(e, inputs.origin(i), plan.map().describe());
      }
    }
    return bytes;
  }

  private Chunk<Batch<T>> result() {
    long oneByOne =
        IntStream.range(0, mapped.length()).filter(task -> mapped.get(task) != null).count();
    if (doubt == null && oneByOne == mapped.length()) {
      return stack(joined());
    }
    if (doubt == null && oneByOne == 0) {
      try {
        return padded(fromColumns());
      } catch (DataException e) {
        doubt = e;
      }
    }
    Chunk<Batch<T>> again = stack(chain.apply(inputs));
    // Rows that are only listed may lack values, and a remainder that is dropped need not fit
    // together.
    DataException unexplained =
        again.failure() == null
                && form != Batching.Form.LISTED
                && (keepRemainder || inputs.size() % size == 0)
                && inPlace == null
            ? doubt
            : null;
    return unexplained == null
        ? again
        : again.failAt(0, Failures.locate(unexplained, inputs.origin(0), plan.describe()));
  }

  private Chunk<Batch<T>> fromColumns() {
    int count = keepRemainder ? Math.ceilDiv(inputs.size(), size) : inputs.size() / size;
    var out = new Chunk<Batch<T>>(count).startAt(inputs.start());
    for (int batch = 0; batch < count; batch++) {
      RecordBatch columns =
          inPlace != null
              ? inPlace.finish(batch)
              : parsed.length() == 1
                  ? parsed.get(0).get(batch)
                  : RecordBatch.concatenate(
                      IntStream.range(0, parsed.length())
                          .mapToObj(task -> parsed.get(task).getFirst())
                          .toList());
      out.addFor(
          context
              .run()
              .withOrigins(Batch.viewOf(Stacking.checked(columns, form)), inputs, batch * size),
          inputs,
          batch * size);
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
    var out = new Chunk<Batch<T>>(1).startAt(inputs.start());
    Throwable failure = elements.failure();
    try {
      for (int from = 0; from < elements.size(); from += Math.min(size, elements.size() - from)) {
        int count = Math.min(size, elements.size() - from);
        if (count == size || (keepRemainder && failure == null)) {
          out.addFor(
              context
                  .run()
                  .withOrigins(
                      Stacking.stack(elements, from, count, form, plan.batch().describe()),
                      elements,
                      from),
              elements,
              from);
        }
      }
    } catch (DataException e) {
      failure = e;
    }
    Chunk<Batch<T>> padded = padded(out);
    return failure == null || padded.failure() != null
        ? padded
        : padded.failAt(padded.size(), failure);
  }

  private Chunk<Batch<T>> padded(Chunk<Batch<T>> batches) {
    MapPlan<?, ?> padding = plan.padding();
    if (padding == null) {
      return batches;
    }
    var step = new FunctionChain(padding.functions(), context);
    var values = new Object[batches.size()];
    Chunk<Batch<T>> out = batches.withValues(values);
    for (int i = 0; i < values.length; i++) {
      try {
        values[i] = step.apply(batches, i, 1);
      } catch (DataException e) {
        return out.failAt(i, e);
      }
    }
    return out;
  }
}
