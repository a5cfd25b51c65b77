package dev.millrace.index;

import dev.millrace.engine.Ahead;
import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Input;
import dev.millrace.engine.Job;
import dev.millrace.engine.Pace;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.engine.UnaryPlan;
import dev.millrace.operator.Concurrency;
import org.jspecify.annotations.Nullable;

/// Reads the records that [Reference]s stand for, in parallel, and neighbours in one request.
/// Exact, since its positions are its input's.
public record FetchPlan<T>(Plan<Reference<T>> input, String describe)
    implements UnaryPlan<Reference<T>, T> {
  /// About a millisecond of reads from the page cache.
  private static final int READS_IN_A_JOB = 512;

  @Override
  public Plan<T> withInput(Plan<Reference<T>> other) {
    return new FetchPlan<>(other, describe);
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public boolean isParallel() {
    return true;
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    var in = new Input<>(context, 0, input, from);
    var fetcher = new Fetcher<T>(context, describe);
    var feed =
        new Ahead.Feed<T>() {
          @Override
          public @Nullable Job<T> next() {
            if (!in.advance()) {
              return null;
            }
            Chunk<Reference<T>> chunk = in.chunk();
            int first = chunk.size() - in.available();
            int end = first;
            long bytes = 0;
            // Across a network each request is a job of its own, so that all wait at once.
            int most = chunk.get(first).index.file().isRemote() ? 1 : READS_IN_A_JOB;
            for (int reads = 0;
                reads < most && end < chunk.size() && bytes < Pace.CHUNK_BYTES;
                reads++) {
              int next = Fetcher.endOfRun(chunk, end);
              bytes += Fetcher.bytes(chunk, end, next);
              end = next;
            }
            Chunk<Reference<T>> slice = in.take(end - first);
            return Job.of(() -> fetcher.fetch(slice), bytes);
          }

          @Override
          public void close() {
            in.close();
            fetcher.close();
          }
        };
    return Ahead.start(
        context,
        feed,
        Concurrency.TUNED.width(context, true),
        Concurrency.TUNED.workers(context, true));
  }
}
