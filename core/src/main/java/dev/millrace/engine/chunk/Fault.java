package dev.millrace.engine.chunk;

import dev.millrace.error.DataException;

/// Takes the place of a failed element in a chunk, on its way to a stage that skips errors.
///
/// Faults exist only before such a stage. Operators count a fault as an element, so that `shard`
/// and `zip` stay aligned, and never drop one.
public record Fault(DataException failure) {}
