package dev.millrace.operator;

import dev.millrace.engine.Keys;
import dev.millrace.engine.Plan;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/// One function of a `map`, with what is known about it.
///
/// @param library the function, if it is one of the library's own
/// @param seed the hashed stage of a random function's draws, and otherwise null
public record Link(
    String name, Call call, @Nullable Step<?, ?> library, boolean pure, @Nullable Long seed) {
  /// The function, with its types erased so that links of any types make a chain.
  public interface Call {
    Object apply(Object input, long key);
  }

  @SuppressWarnings("unchecked")
  public static <A, B> Link of(Step<A, B> step, Plan<?> input) {
    return new Link(
        step.describe(),
        (value, key) -> step.apply((A) value, key),
        step,
        true,
        step.isRandom() ? seed(input) : null);
  }

  @SuppressWarnings("unchecked")
  public static <A> Link of(String name, Function<A, ?> function, boolean pure) {
    return new Link(name, (value, _) -> function.apply((A) value), null, pure, null);
  }

  @SuppressWarnings("unchecked")
  public static <A> Link random(
      String name, BiFunction<A, RandomGenerator, ?> function, Plan<?> input) {
    return new Link(
        name,
        (value, key) -> function.apply((A) value, Keys.generator(key)),
        null,
        false,
        seed(input));
  }

  /// Returns the link that release 0.1.0 would have built, which is an equal one if nothing
  /// differs.
  Link asFirstRelease(Plan<?> input) {
    Step<?, ?> old = library == null ? null : library.asFirstRelease();
    return old == null || old.equals(library) ? this : of(old, input);
  }

  private static Long seed(Plan<?> input) {
    return Keys.of(input.randomStages());
  }

  boolean mayBlock() {
    return library == null || library.mayBlock();
  }

  /// Returns the key of this function's draws for the element whose own key is `elementKey`.
  long key(long runSeed, long elementKey) {
    return seed == null ? 0 : Keys.mix(Keys.mix(seed, runSeed), elementKey);
  }
}
