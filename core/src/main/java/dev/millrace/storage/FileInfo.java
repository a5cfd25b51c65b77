package dev.millrace.storage;

/// One version of a file.
///
/// @param path the path, as its storage takes it
/// @param size the stored length in bytes
/// @param version a token that changes when the file is replaced or written to
/// @param gzipEncoded whether it is an object that is stored with `Content-Encoding: gzip`
public record FileInfo(String path, long size, String version, boolean gzipEncoded) {
  /// Makes the description of a file that is stored as it is.
  public FileInfo(String path, long size, String version) {
    this(path, size, version, false);
  }
}
