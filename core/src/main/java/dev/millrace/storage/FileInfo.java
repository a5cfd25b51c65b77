package dev.millrace.storage;

/// One version of a file.
///
/// @param path the path, as its storage takes it
/// @param size the length in bytes
/// @param version a token that changes when the file is replaced or written to
public record FileInfo(String path, long size, String version) {}
