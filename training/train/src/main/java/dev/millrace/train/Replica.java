package dev.millrace.train;

/// One copy of a model or of a step.
///
/// @param id its number among the replicas of all workers, from 0
/// @param device its device as TensorFlow names it, or empty where TensorFlow chooses
public record Replica(int id, String device) {}
