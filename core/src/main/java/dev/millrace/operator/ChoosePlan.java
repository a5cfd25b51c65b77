package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.traits.Effects;
import dev.millrace.engine.traits.Origins;
import dev.millrace.engine.traits.Output;
import dev.millrace.engine.traits.Randomness;
import dev.millrace.engine.traits.Sharding;
import dev.millrace.engine.traits.Traits;
import dev.millrace.error.DataException;
import java.util.List;
import java.util.stream.Stream;

/// `chooseFrom`. It resumes exactly.
public record ChoosePlan<T>(
    List<Plan<T>> sources, Plan<? extends Number> choices, boolean stopOnEmpty) implements Plan<T> {
  @Override
  public String id() {
    return "chooseFrom" + (stopOnEmpty ? "(STOP)" : "");
  }

  @Override
  public List<Plan<?>> inputs() {
    return Stream.<Plan<?>>concat(sources.stream(), Stream.of(choices)).toList();
  }

  @Override
  public List<Plan<?>> elementInputs() {
    return List.copyOf(sources);
  }

  @Override
  public Plan<T> withInputs(List<Plan<?>> others) {
    return new ChoosePlan<>(
        others.stream().limit(sources.size()).map(Plan::<T>cast).toList(),
        Plan.<Number>cast(others.getLast()),
        stopOnEmpty);
  }

  @Override
  public Traits traits() {
    return new Traits(Output.OTHER, Randomness.NONE, Sharding.NONE, Origins.TRACKED, Effects.NONE);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    int count = sources.size();
    return new MixingCursor<>(context, from, sources, stopOnEmpty) {
      private final Input<? extends Number> turns =
          own(
              new Input<>(
                  context.withSkipsErrors(false).withAudit(null),
                  count,
                  choices,
                  from.input(count)));

      @Override
      protected Position position() {
        return position(List.of(turns.position()), 0);
      }

      @Override
      int peek(Chunk<T> out) {
        if ((turns.available() == 0 && out.size() > 0) || !turns.advance()) {
          return -1;
        }
        int index = turns.consume(0);
        Number choice = turns.chunk().get(index);
        if (choice.doubleValue() != choice.intValue()
            || choice.intValue() < 0
            || choice.intValue() >= count) {
          throw new DataException(
              "the choice " + choice + " is not from 0 to " + (count - 1),
              turns.chunk().origin(index),
              describe(),
              null);
        }
        return choice.intValue();
      }

      @Override
      void pass() {
        turns.consume(1);
      }
    };
  }
}
