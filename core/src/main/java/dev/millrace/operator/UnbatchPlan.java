package dev.millrace.operator;

import dev.millrace.engine.audit.Audit;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Failures;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.random.Keys;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;

/// `unbatch`. It resumes exactly. Each element takes its batch's origin.
public record UnbatchPlan<T, L extends Iterable<? extends T>>(Plan<L> input)
    implements UnaryPlan<L, T> {
  @Override
  public Plan<T> withInput(Plan<L> other) {
    return new UnbatchPlan<>(other);
  }

  @Override
  public String id() {
    return "unbatch";
  }

  @Override
  public long cardinality() {
    boolean keepsAll = input.batching().filter(batching -> !batching.dropRemainder()).isPresent();
    return keepsAll ? input.inputs().getFirst().cardinality() : UNKNOWN;
  }

  @Override
  public Traits traits() {
    return new Traits(Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    return new ElementCursor<>(context, this, from) {
      @Override
      protected void accept(Chunk<L> chunk, int index, Chunk<T> out) {
        Audit audit = context.audit();
        if (audit != null) {
          audit.replace(chunk, index);
        }
        long count = 0;
        for (T element : chunk.get(index)) {
          out.add(
              Failures.nonNull(element),
              audit == null ? chunk.source(index) : audit.expectMember(chunk, index, count),
              chunk.record(index),
              chunk.offset(index),
              Keys.mix(chunk.key(index), count++));
        }
      }

      @Override
      protected Position position() {
        return Position.of(in.position());
      }
    };
  }
}
