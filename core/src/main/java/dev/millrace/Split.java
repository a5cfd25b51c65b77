package dev.millrace;

/// The two parts of a dataset, which never share an element.
///
/// @param train the larger part, as a rule
/// @param validation the part that is held out
/// @param <T> the type of the elements
public record Split<T>(Dataset<T> train, Dataset<T> validation) {}
