package dev.millrace.loader.columns;

import java.util.List;
import java.util.stream.IntStream;

/// A source's weight in a mix. It moves linearly between its knots, and stays level before the
/// first and after the last.
public record Weight(List<Knot> knots) {
  /// The weight at a step, which is counted through all the epochs.
  public record Knot(long step, double weight) {}

  public Weight {
    boolean rises =
        IntStream.range(1, knots.size()).allMatch(i -> knots.get(i).step > knots.get(i - 1).step);
    if (knots.isEmpty()
        || !rises
        || !knots.stream()
            .allMatch(knot -> knot.step >= 0 && knot.weight >= 0 && Double.isFinite(knot.weight))) {
      throw new IllegalArgumentException(
          "a schedule has steps that rise from 0 or more, each with a weight of 0 or more, unlike "
              + knots.stream().map(knot -> "(" + knot.step + ", " + knot.weight + ")").toList());
    }
  }

  public static Weight of(double level) {
    return new Weight(List.of(new Knot(0, level)));
  }

  public double at(double step) {
    Knot before = knots.getFirst();
    for (Knot knot : knots) {
      if (step < knot.step) {
        return step <= before.step
            ? before.weight
            : before.weight
                + (knot.weight - before.weight) * (step - before.step) / (knot.step - before.step);
      }
      before = knot;
    }
    return before.weight;
  }

  public double peak() {
    return knots.stream().mapToDouble(Knot::weight).max().orElseThrow();
  }

  /// Checkpoints hold this text.
  public String id() {
    return knots.stream().map(knot -> knot.step + ": " + knot.weight).toList().toString();
  }
}
