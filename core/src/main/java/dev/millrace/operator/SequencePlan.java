package dev.millrace.operator;

import dev.millrace.engine.chunk.Chunk;
import dev.millrace.engine.chunk.Position;
import dev.millrace.engine.plan.Context;
import dev.millrace.engine.plan.Cursor;
import dev.millrace.engine.plan.Input;
import dev.millrace.engine.plan.Plan;
import dev.millrace.engine.plan.Producer;
import dev.millrace.engine.traits.Traits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/// A tree of [ConcatenatePlan]s, rewritten to read its leaves (the parts) one after another.
///
/// A position holds one number, the part's index, and that part's own position.
record SequencePlan<T>(ConcatenatePlan<T> tree) implements Plan<T> {
  /// A node of the tree, with a value that was passed down to it.
  private record Node<V>(Plan<?> plan, V value) {}

  /// Returns the two sides of a concatenation, or none for a part.
  private static List<Plan<?>> sides(Plan<?> node) {
    return node instanceof ConcatenatePlan ? node.inputs() : List.of();
  }

  /// Returns the parts of `root` in order. Each has `start`, changed by `descend` for each side (0
  /// or 1) on the way to it.
  private static <V> List<Node<V>> parts(Plan<?> root, V start, BiFunction<V, Integer, V> descend) {
    var parts = new ArrayList<Node<V>>();
    var waiting = new ArrayDeque<>(List.of(new Node<>(root, start)));
    while (!waiting.isEmpty()) {
      Node<V> node = waiting.pop();
      List<Plan<?>> sides = sides(node.plan);
      if (sides.isEmpty()) {
        parts.add(node);
      }
      for (int side = sides.size() - 1; side >= 0; side--) {
        waiting.push(new Node<>(sides.get(side), descend.apply(node.value, side)));
      }
    }
    return parts;
  }

  private static List<Plan<?>> parts(Plan<?> root) {
    return root.stages(SequencePlan::sides).filter(node -> sides(node).isEmpty()).toList();
  }

  @Override
  public String id() {
    return tree.id();
  }

  @Override
  public Traits traits() {
    return tree.traits();
  }

  @Override
  public List<Plan<?>> inputs() {
    return parts(tree);
  }

  @Override
  public long cardinality() {
    long total = 0;
    for (Plan<?> part : inputs()) {
      long count = part.cardinality();
      if (count == INFINITE) {
        return INFINITE;
      }
      total = total == UNKNOWN || count == UNKNOWN || total + count < 0 ? UNKNOWN : total + count;
    }
    return total;
  }

  /// Converts a position of release 0.1.0, which has one level for each level of the tree. The
  /// first of a level's two numbers is the side.
  private Position flatten(Position nested) {
    Plan<?> node = tree;
    Position at = nested;
    long partsBefore = 0;
    long skip = 0;
    for (List<Plan<?>> sides = sides(node); !sides.isEmpty(); sides = sides(node)) {
      boolean second = at.number(0) != 0;
      partsBefore += second ? parts(sides.getFirst()).size() : 0;
      skip += at.skip();
      node = second ? sides.getLast() : sides.getFirst();
      at = at.input(0);
    }
    return Position.of(at, partsBefore).plus(skip);
  }

  @Override
  public Cursor<T> open(Context context, Position saved) {
    Position from = saved.state().size() == 2 ? flatten(saved) : saved;
    // Each side of each concatenation has random numbers of its own.
    List<Node<Context>> parts = parts(tree, context, Context::fork);
    return new Producer<>(context, from) {
      private int index = (int) from.number(0);
      private Input<T> in = openPart(from.input(0));

      private Input<T> openPart(Position at) {
        return new Input<>(parts.get(index).value, index, Plan.<T>cast(parts.get(index).plan), at);
      }

      @Override
      protected Position position() {
        return Position.of(in.position(), index);
      }

      @Override
      protected boolean fill(Chunk<T> out) {
        if (in.advance()) {
          in.moveTo(out, Integer.MAX_VALUE);
          return true;
        }
        in.close();
        if (index + 1 == parts.size()) {
          return false;
        }
        index++;
        in = openPart(Position.START);
        return true;
      }

      @Override
      protected void release() {
        in.close();
      }
    };
  }
}
