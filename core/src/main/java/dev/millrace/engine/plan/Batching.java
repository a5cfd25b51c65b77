package dev.millrace.engine.plan;

/// How a stage groups consecutive elements into batches.
///
/// @param dense whether rows are stacked, and so must agree in shape
public record Batching(int size, boolean dropRemainder, boolean dense) {}
