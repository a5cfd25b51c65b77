package dev.millrace;

/// An element and the number that `enumerate` gave it.
///
/// @param index the number
/// @param value the element
/// @param <T> the element's type
public record Enumerated<T>(long index, T value) {}
