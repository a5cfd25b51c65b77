package dev.millrace.operator;

import dev.millrace.engine.audit.Audit;
import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.NumberedPlan;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.plan.UnaryPlan;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import java.util.List;

/// `audit`. Resuming reads the epoch again from its start, since the audit must see all of it.
///
/// The expected records come from the sources themselves, and not through the stages under audit: a
/// numbered source is listed in its own order, and a reader notes each record as it cuts it from
/// its file.
public record AuditPlan<T>(Plan<T> input) implements UnaryPlan<T, T> {
  public AuditPlan {
    refuseUntracked(stagesOf(input));
  }

  @Override
  public Plan<T> withInput(Plan<T> other) {
    return new AuditPlan<>(other);
  }

  @Override
  public String id() {
    return "audit";
  }

  @Override
  public Traits traits() {
    return new Traits(
        Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.UNTRACKED, Effects.NONE);
  }

  @Override
  public long cardinality() {
    return input.cardinality();
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    List<Plan<?>> sources = sourcesAmong(stagesOf(input));
    Audit audit = new Audit().withSources(sources);
    Context audited = context.withAudit(audit);
    return new Producer<>(context, from) {
      private final Input<T> in = own(new Input<>(audited, 0, input, Position.START));

      @Override
      protected boolean fill(Chunk<T> out) {
        if (!in.advance()) {
          sources.forEach(source -> expect(source, audited, audit));
          audit.requireComplete();
          return false;
        }
        Chunk<T> chunk = in.take(Integer.MAX_VALUE);
        for (int i = 0; i < chunk.size(); i++) {
          audit.deliver(chunk, i);
          out.add(chunk, i);
        }
        return true;
      }
    };
  }

  /// Expects the records of `inner` in place of the element `outer` that it was made from. Returns
  /// the context in which to open it.
  static Context expectInner(Plan<?> inner, Chunk<?> outer, Context context, Audit outerAudit) {
    List<Plan<?>> stages = stagesOf(inner);
    List<Plan<?>> sources = sourcesAmong(stages);
    Audit audit = outerAudit.withSources(sources);
    Context audited = context.withAudit(audit);
    if (sources.stream().anyMatch(source -> !source.files().isEmpty())) {
      refuseUntracked(
          stages.stream().filter(stage -> stage.traits().output() == Output.JOINED).toList());
    }
    audit.replace(outer, 0);
    // Behind an untracked stage, such as a cache, only repeated records can be found.
    if (stages.stream().allMatch(stage -> stage.traits().origins() == Origins.TRACKED)) {
      sources.forEach(source -> expect(source, audited, audit));
    }
    return audited;
  }

  private static List<Plan<?>> stagesOf(Plan<?> plan) {
    return plan.stages(Plan::elementInputs).toList();
  }

  private static List<Plan<?>> sourcesAmong(List<Plan<?>> stages) {
    return stages.stream().filter(stage -> stage.inputs().isEmpty()).toList();
  }

  private static void refuseUntracked(List<Plan<?>> stages) {
    for (Plan<?> stage : stages) {
      if (stage.traits().origins() == Origins.UNTRACKED) {
        throw new IllegalStateException(
            "an audit cannot follow the records through '"
                + stage.describe()
                + "'; put it before that stage");
      }
    }
  }

  private static <S> void expect(Plan<S> source, Context context, Audit audit) {
    NumberedPlan<S> numbered = source.numbered().orElse(null);
    if (numbered == null) {
      source.files().forEach(file -> audit.expect(file, false));
      return;
    }
    NumberedPlan.Maker<S> maker = numbered.maker(context);
    long count = numbered.cardinality();
    for (long number = 0; number < count; number++) {
      context.run().checkOpen();
      var one = new Chunk<S>(1);
      maker.add(number, one);
      audit.expect(one);
    }
  }
}
