package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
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
import dev.millrace.tensor.Batch;
import java.util.Optional;

/// `batch`. It resumes exactly: a snapshot is the input's position at the start of a batch.
public record BatchPlan<T>(Plan<T> input, Batching grouping) implements UnaryPlan<T, Batch<T>> {
  @Override
  public Plan<Batch<T>> withInput(Plan<T> other) {
    return new BatchPlan<>(other, grouping);
  }

  int size() {
    return grouping.size();
  }

  @Override
  public String id() {
    return (grouping.form() == Batching.Form.LISTED ? "raggedBatch(" : "batch(")
        + size()
        + (grouping.dropRemainder() ? ", DROP" : "")
        + (grouping.skipping() == null ? ")" : ", without bad rows)");
  }

  /// Returns the context of this stage's input.
  Context below(Context context) {
    return context.withStacksRows(grouping.form() != Batching.Form.LISTED);
  }

  @Override
  public long cardinality() {
    long count = input.cardinality();
    return count < 0
        ? count
        : grouping.dropRemainder() ? count / size() : Math.ceilDiv(count, size());
  }

  @Override
  public Optional<Batching> batching() {
    return Optional.of(grouping);
  }

  @Override
  public Plan<Batch<T>> rewritten() {
    Optional<Plan<Batch<T>>> ofRuns = RunBatchPlan.of(this);
    if (ofRuns.isPresent()) {
      return ofRuns.get();
    }
    if (grouping.skipping() == null
        && input.rewritten() instanceof MapPlan<?, T> map
        && map.concurrency().parallel()
        && map.concurrency().ordered()) {
      return new MapBatchPlan<>(map, this, null);
    }
    return this;
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.JOINED, Randomness.NONE, Sharding.NONE, Origins.UNTRACKED, Effects.NONE);
  }

  @Override
  public Cursor<Batch<T>> open(Context context, Position from) {
    int size = size();
    if (grouping.skipping() != null) {
      return ShortBatches.open(context, this, grouping.skipping(), from);
    }
    return new Producer<>(context, from) {
      private final Input<T> in = own(new Input<>(below(context), 0, input, from.input(0)));
      private final String stage = describe();
      private Chunk<T> pending = new Chunk<>(0);
      private Position boundary = from.input(0);
      private long faultsSinceBoundary;

      @Override
      protected Position position() {
        return Position.of(boundary).plus(faultsSinceBoundary);
      }

      @Override
      protected boolean fill(Chunk<Batch<T>> out) {
        if (!in.advance()) {
          if (pending.size() > 0 && !grouping.dropRemainder()) {
            emit(out);
          }
          return false;
        }
        while (in.available() > 0) {
          if (!context.skipsErrors()) {
            in.moveTo(pending, size - pending.size());
          } else {
            gatherPassingFaults(out);
          }
          if (pending.size() == size) {
            emit(out);
          }
        }
        return true;
      }

      // A fault is passed on as an element of its own, and the batch fills up with valid elements.
      private void gatherPassingFaults(Chunk<Batch<T>> out) {
        int index = in.consume(1);
        if (in.chunk().isFault(index)) {
          out.addFor(in.chunk().raw(index), in.chunk(), index);
          faultsSinceBoundary++;
        } else {
          pending.add(in.chunk(), index);
        }
      }

      // Rows that do not fit together are never skipped: that would lose the valid ones too.
      private void emit(Chunk<Batch<T>> out) {
        out.addFor(
            context
                .run()
                .withOrigins(
                    Stacking.stack(pending, 0, pending.size(), grouping.form(), stage), pending, 0),
            pending,
            0);
        pending = new Chunk<>(0);
        boundary = in.position();
        faultsSinceBoundary = 0;
      }
    };
  }
}
