package dev.millrace.engine.traits;

/// What a stage does. Sharding, random access, `split`, `audit`, epochs and advice read these, and
/// never test a plan's class.
///
/// No trait has a default, so an operator that leaves one out does not compile.
public record Traits(
    Output output, Randomness randomness, Sharding sharding, Origins origins, Effects effects) {}
