package dev.millrace.auto.infer;

/// Says, for people, what a feature holds and what the model does with it.
public record FeatureUse(String name, String type, String shape, String use) {}
