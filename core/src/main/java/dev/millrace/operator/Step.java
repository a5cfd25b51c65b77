package dev.millrace.operator;

import java.util.function.Function;

/// A function of the library's own. It is pure and thread-safe, so `map` runs it in parallel, fuses
/// it and moves it unasked.
public interface Step<A, B> extends Function<A, B> {
  /// Names the step for people.
  String describe();

  /// Returns the arguments that decide the output and that [#describe] leaves out.
  default String identity() {
    return "";
  }

  /// Applies the step with the key of this element's random draws.
  default B apply(A input, long key) {
    return apply(input);
  }

  /// Returns the step that release 0.1.0 would have built, which is this very one if nothing
  /// differs.
  default Step<A, B> asFirstRelease() {
    return this;
  }

  default boolean isRandom() {
    return false;
  }

  /// Returns whether the step waits for I/O, which keeps it off the CPU pool.
  default boolean mayBlock() {
    return false;
  }

  static <A, B> Step<A, B> of(
      String description, String identity, boolean mayBlock, Function<A, B> function) {
    return new Step<>() {
      @Override
      public B apply(A input) {
        return function.apply(input);
      }

      @Override
      public String describe() {
        return description;
      }

      @Override
      public String identity() {
        return identity;
      }

      @Override
      public boolean mayBlock() {
        return mayBlock;
      }
    };
  }
}
