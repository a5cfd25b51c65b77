package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// Takes each element from one of several inputs, which a subclass picks. It resumes exactly.
abstract class MixingCursor<T> extends Producer<T> {
  final List<Input<T>> inputs = new ArrayList<>();
  final BitSet ended = new BitSet();
  private final boolean stopOnEmpty;

  /// Makes a mixer whose snapshots start with its inputs' positions, and with a number for each
  /// that says whether it has ended.
  MixingCursor(Context context, Position from, List<Plan<T>> plans, boolean stopOnEmpty) {
    super(context, from);
    this.stopOnEmpty = stopOnEmpty;
    for (int i = 0; i < plans.size(); i++) {
      inputs.add(own(new Input<>(context.fork(i), i, plans.get(i), from.input(i))));
      ended.set(i, from.number(i) == 1);
    }
  }

  /// Returns the input whose turn it is, without using up the turn. It returns -1 if it would have
  /// to wait while `out` holds elements. If `out` is empty, -1 means the end.
  abstract int peek(Chunk<T> out);

  /// Uses the turn up.
  abstract void pass();

  final Position position(List<Position> more, long counter) {
    long[] state =
        LongStream.concat(
                IntStream.range(0, inputs.size()).mapToLong(i -> ended.get(i) ? 1 : 0),
                LongStream.of(counter))
            .toArray();
    return Position.of(
        Stream.concat(inputs.stream().map(Input::position), more.stream()).toList(), state);
  }

  @Override
  protected final boolean fill(Chunk<T> out) {
    for (int turns = 0; turns < context.settings().maxChunk(); turns++) {
      if (ended.cardinality() == inputs.size()) {
        return false;
      }
      int chosen = peek(out);
      if (chosen < 0) {
        return out.size() > 0;
      }
      Input<T> in = inputs.get(chosen);
      if (in.available() == 0 && out.size() > 0) {
        return true;
      }
      pass();
      if (!ended.get(chosen) && in.advance()) {
        in.moveTo(out, 1);
      } else if (stopOnEmpty) {
        return false;
      } else {
        ended.set(chosen);
      }
    }
    return true;
  }
}
