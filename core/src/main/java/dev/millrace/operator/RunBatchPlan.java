package dev.millrace.operator;

import static java.util.Objects.requireNonNull;

import dev.millrace.engine.async.AsyncCursor;
import dev.millrace.engine.async.Job;
import dev.millrace.engine.async.TaskPolicy;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Failures;
import dev.millrace.engine.chunk.Fault;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.chunk.RowOrigins;
import dev.millrace.engine.chunk.RowRun;
import dev.millrace.engine.chunk.Source;
import dev.millrace.engine.plan.Batching;
import dev.millrace.engine.plan.Concurrency;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.traits.Traits;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.tensor.Batch;
import dev.millrace.tensor.JoinedColumn;
import dev.millrace.tensor.Provenance;
import dev.millrace.tensor.RecordBatch;
import dev.millrace.tensor.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// A [GatherStep] fused with the `batch` after it, where the rows come in runs. No thread handles
/// single rows, and each column is copied at most once. Its positions are those of [BatchPlan].
record RunBatchPlan(BatchPlan<Row> batch, Plan<RowRun> runs, GatherStep gather)
    implements Plan<Batch<Row>> {
  private static final int MOST_BATCHES_IN_A_CHUNK = 64;
  private static final long MOST_BYTES_IN_A_CHUNK = 3 << 20;

  /// Returns the fused plan, if the stages before `batch` allow one.
  static <T> Optional<Plan<Batch<T>>> of(BatchPlan<T> batch) {
    if (batch.grouping().form() == Batching.Form.COLUMNS
        && batch.input() instanceof MapPlan<?, T> map
        && map.functions().size() == 1
        && map.functions().getFirst().step() instanceof GatherStep gather) {
      var ofRows = new BatchPlan<Row>(Plan.cast(map), batch.grouping());
      return map.input()
          .inRuns(gather.finish())
          .map(runs -> Plan.cast(new RunBatchPlan(ofRows, runs, gather)));
    }
    return Optional.empty();
  }

  @Override
  public String id() {
    return gather.id() + " + " + batch.id();
  }

  @Override
  public Traits traits() {
    return batch.traits();
  }

  @Override
  public Cursor<Batch<Row>> open(Context context, Position from) {
    // Both of these must see each row.
    if (context.skipsErrors() || context.audit() != null) {
      return batch.open(context, from);
    }
    Position start = from.input(0).plus(from.skip() * batch.size());
    if (context.handOver() != null) {
      return new Joiner(context, start);
    }
    return AsyncCursor.start(
        context,
        AsyncCursor.feed(
            new Input<>(() -> new Joiner(context, start), from),
            source -> {
              Chunk<Batch<Row>> joined = source.take(Integer.MAX_VALUE);
              return Job.of(() -> copied(joined), joined.bytes());
            }),
        TaskPolicy.of(context, Concurrency.TUNED, false));
  }

  private static Chunk<Batch<Row>> copied(Chunk<Batch<Row>> joined) {
    var values = new Object[joined.size()];
    for (int i = 0; i < values.length; i++) {
      Batch<Row> each = joined.get(i);
      values[i] = each.plain();
    }
    return joined.withValues(values);
  }

  /// Gives batches that only refer to their runs.
  private final class Joiner extends Cursor<Batch<Row>> {
    private final Batching.@Nullable Skipping skipping = batch.grouping().skipping();
    private final Input<RowRun> in;
    private Position position;
    private long skipped;

    /// How many rows of the input's next run have been taken.
    private int used;

    Joiner(Context context, Position start) {
      super(context);
      this.position = start;
      this.in = own(new Input<>(context.withSkipsErrors(skipping != null), 0, runs, start));
    }

    @Override
    protected @Nullable Chunk<Batch<Row>> pull() {
      var out = new Chunk<Batch<Row>>(1).startAt(Position.of(position));
      try {
        long bytes = 0;
        do {
          Batch<Row> next = nextBatch();
          if (next == null) {
            return out.size() == 0 ? null : out;
          }
          out.add(next, Source.MEMORY, 0, 0, 0);
          bytes += next.columns().map(RecordBatch::bytes).orElse(0L);
        } while (bytes < MOST_BYTES_IN_A_CHUNK
            && out.size() < MOST_BATCHES_IN_A_CHUNK
            && in.available() > 0);
        return out;
      } catch (DataException e) {
        return out.failAt(out.size(), e);
      }
    }

    private @Nullable Batch<Row> nextBatch() {
      var valid = new ArrayList<RowRun>();
      var joined = new ArrayList<JoinedColumn.Run>();
      var failures = new ArrayList<DataException>();
      int taken = 0;
      while (taken < batch.size() && in.advance()) {
        Object next = in.chunk().raw(in.chunk().size() - in.available());
        if (next instanceof Fault(DataException failure)) {
          failures.add(failure);
          taken++;
          in.consume(1);
          continue;
        }
        var whole = (RowRun) next;
        int count = Math.min(whole.count() - used, batch.size() - taken);
        add(whole.part(used, count), valid, joined, failures);
        taken += count;
        used = (used + count) % whole.count();
        in.consume(used == 0 ? 1 : 0);
      }
      if (taken < (batch.grouping().dropRemainder() ? batch.size() : 1)) {
        return null;
      }
      position = position.plus(taken);
      failures.forEach(failure ->
          ShortBatches.skip(failure, ++skipped, requireNonNull(skipping), context, describe()));
      if (valid.isEmpty()) {
        return Batch.of(List.of());
      }
      Batch<Row> rows = Batch.viewOf(RecordBatch.joining(joined));
      return context.run().keepsRowOrigins() ? rows.withOrigins(new RunOrigins(valid)) : rows;
    }

    /// Adds the rows in their final form. It halves them until it has found those that have none.
    private void add(
        RowRun run,
        List<RowRun> valid,
        List<JoinedColumn.Run> joined,
        List<DataException> failures) {
      RecordBatch rows = run.rows().batch();
      try {
        joined.add(
            run.isFinal()
                ? new JoinedColumn.Run(rows, run.from(), run.count())
                : new JoinedColumn.Run(
                    gather.finish().apply(rows.slice(run.from(), run.from() + run.count())),
                    0,
                    run.count()));
        valid.add(run);
      } catch (DataException e) {
        int half = run.count() / 2;
        if (half > 0) {
          add(run.part(0, half), valid, joined, failures);
          add(run.part(half, run.count() - half), valid, joined, failures);
        } else if (skipping != null) {
          failures.add(Failures.locate(e, run.origin(0), gather.describe()));
        } else {
          throw Failures.locate(e, run.origin(0), gather.describe());
        }
      }
    }
  }

  /// Finds the origin of a batch's row, and keeps none of the runs' columns.
  private static final class RunOrigins implements Provenance {
    private final RowOrigins[] origins;
    private final int[] firsts;
    private final int[] ends;

    RunOrigins(List<RowRun> runs) {
      origins = new RowOrigins[runs.size()];
      firsts = new int[runs.size()];
      ends = new int[runs.size()];
      for (int r = 0, rows = 0; r < origins.length; r++) {
        origins[r] = runs.get(r).rows().origins();
        firsts[r] = runs.get(r).from() - rows;
        rows += runs.get(r).count();
        ends[r] = rows;
      }
    }

    @Override
    public long randomKey(int row) {
      int run = runOf(row);
      return origins[run].key(firsts[run] + row);
    }

    private int runOf(int row) {
      int found = Arrays.binarySearch(ends, row);
      return found < 0 ? -found - 1 : found + 1;
    }

    @Override
    public Origin apply(int row) {
      int run = runOf(row);
      return origins[run]
          .source(firsts[run] + row)
          .origin(origins[run].record(firsts[run] + row), 0);
    }
  }
}
