package dev.millrace.storage;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// One version of a file.
public final class FileInfo {
  private final String path;
  private final long size;
  private final String version;
  private final boolean gzipEncoded;

  private FileInfo(String path, long size, String version, boolean gzipEncoded) {
    this.path = requireNonNull(path);
    this.size = size;
    this.version = requireNonNull(version);
    this.gzipEncoded = gzipEncoded;
  }

  /// Returns the description of a file that is stored as it is, for a [Storage] to give.
  public static FileInfo of(String path, long size, String version) {
    return new FileInfo(path, size, version, false);
  }

  /// Returns this description for an object that is stored with `Content-Encoding: gzip`.
  public FileInfo withGzipEncoding() {
    return new FileInfo(path, size, version, true);
  }

  /// Returns the path, as its storage takes it.
  public String path() {
    return path;
  }

  /// Returns the stored length in bytes.
  public long size() {
    return size;
  }

  /// Returns a token that changes when the file is replaced or written to.
  public String version() {
    return version;
  }

  /// Returns whether it is an object that is stored with `Content-Encoding: gzip`.
  public boolean gzipEncoded() {
    return gzipEncoded;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof FileInfo info
        && path.equals(info.path)
        && size == info.size
        && version.equals(info.version)
        && gzipEncoded == info.gzipEncoded;
  }

  @Override
  public int hashCode() {
    return Objects.hash(path, size, version);
  }

  @Override
  public String toString() {
    return path + " (" + size + " bytes, version " + version + ")";
  }
}
