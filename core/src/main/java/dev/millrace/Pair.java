package dev.millrace;

/// Two elements that `zip` has put together.
///
/// @param first the element of the first dataset
/// @param second the element of the second
/// @param <A> the first type
/// @param <B> the second type
public record Pair<A, B>(A first, B second) {}
