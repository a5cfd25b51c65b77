package dev.millrace.engine.chunk;

import dev.millrace.error.DataException;

/// Stands in a chunk for an element that failed, on its way to a stage that skips errors.
///
/// Faults exist only upstream of such a stage. Operators count one as an element, so that `shard`
/// and `zip` stay aligned, and never drop one.
public record Fault(DataException failure) {}
