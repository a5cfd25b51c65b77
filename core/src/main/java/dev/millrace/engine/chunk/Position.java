package dev.millrace.engine.chunk;

import java.util.List;

/// A place in a stage's output: a snapshot of the cursor, and how many elements came after it.
///
/// It holds numbers only, never elements. A cursor takes one snapshot for each chunk.
///
/// @param state the stage's own numbers, or none at the start
/// @param inputs the positions of the stage's inputs at the snapshot
/// @param skip how many elements to drop after opening at the snapshot
public record Position(List<Long> state, List<Position> inputs, long skip) {
  public static final Position START = new Position(List.of(), List.of(), 0);

  public static Position of(List<Position> inputs, long... state) {
    var boxed = new Long[state.length];
    for (int i = 0; i < state.length; i++) {
      boxed[i] = state[i];
    }
    return new Position(List.of(boxed), inputs, 0);
  }

  public static Position of(Position input, long... state) {
    return of(List.of(input), state);
  }

  public Position plus(long elements) {
    return elements == 0 ? this : new Position(state, inputs, skip + elements);
  }

  /// Returns one of the stage's numbers. All are 0 at the start.
  public long number(int index) {
    return state.isEmpty() ? 0 : state.get(index);
  }

  /// Returns one input's position. All are [#START] at the start.
  public Position input(int index) {
    return inputs.isEmpty() ? START : inputs.get(index);
  }
}
