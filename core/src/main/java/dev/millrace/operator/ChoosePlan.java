package dev.millrace.operator;

import dev.millrace.engine.Chunk;
import dev.millrace.engine.Context;
import dev.millrace.engine.Cursor;
import dev.millrace.engine.Input;
import dev.millrace.engine.Plan;
import dev.millrace.engine.Position;
import dev.millrace.error.DataException;
import java.util.List;
import java.util.stream.Stream;

/// `chooseFrom`. Exact.
public record ChoosePlan<T>(
    List<Plan<T>> sources, Plan<? extends Number> choices, boolean stopOnEmpty) implements Plan<T> {
  @Override
  public String describe() {
    return "chooseFrom" + (stopOnEmpty ? "(STOP)" : "");
  }

  @Override
  public List<Plan<?>> inputs() {
    return Stream.<Plan<?>>concat(sources.stream(), Stream.of(choices)).toList();
  }

  @Override
  public Plan<T> withInputs(List<Plan<?>> others) {
    return new ChoosePlan<>(
        others.stream().limit(sources.size()).map(Plan::<T>cast).toList(),
        Plan.<Number>cast(others.getLast()),
        stopOnEmpty);
  }

  @Override
  public Cursor<T> open(Context context, Position from) {
    int count = sources.size();
    return new Mixer<>(context, from, sources, stopOnEmpty) {
      private final Input<? extends Number> turns =
          own(new Input<>(context.withTolerance(false), count, choices, from.input(count)));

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
