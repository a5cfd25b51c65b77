package dev.millrace;

import java.util.function.Function;

/// A function whose result depends on its argument alone, and which does nothing else.
///
/// `map` runs it in parallel, and may move it behind a `shuffle`, call it twice for an element, or
/// not call it for an element that is never delivered.
///
/// ```java
/// dataset.map(Pure.of(row -> row.with(x, row.get(x).map(Math::log1p))))
/// ```
///
/// @param <A> the type of the argument
/// @param <B> the type of the result
@FunctionalInterface
public interface Pure<A, B> extends Function<A, B> {
  /// Declares `function` pure.
  static <A, B> Pure<A, B> of(Function<A, B> function) {
    return function::apply;
  }
}
