package dev.millrace.format;

/// The size to which images are resized, in pixels.
public record ImageSize(int height, int width) {}
