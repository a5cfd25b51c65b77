package dev.millrace.storage;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystem;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// A place that keeps files. Paths are separated by `/`. Implementations are thread-safe.
public interface Storage {
  /// Returns the storage over a NIO file system, such as the default one or a zip file.
  static Storage of(FileSystem fileSystem) {
    return new PathStorage(fileSystem);
  }

  /// Returns the files whose paths start with `prefix`, in any order. There may be none.
  ///
  /// @param prefix a folder's path with its closing `/`, or nothing for the working folder, and
  ///   then perhaps the start of a name
  /// @param wanted says of a sub-folder's path below that folder whether its files are wanted. A
  ///   storage may ignore it, and one with real folders saves the walk.
  List<FileInfo> list(String prefix, Predicate<String> wanted) throws IOException;

  /// Returns the file at `path`, or empty if there is none or it is a folder.
  Optional<FileInfo> stat(String path) throws IOException;

  /// Opens `length` bytes from `offset` of one version of a file. Opening or reading fails if that
  /// version cannot be read to the end of the range.
  InputStream read(FileInfo file, long offset, long length) throws IOException;

  /// Opens one version of a file for many small reads. By default each is a [#read].
  default RandomReader openRandom(FileInfo file) throws IOException {
    return (offset, into) -> {
      try (InputStream in = read(file, offset, into.length)) {
        new DataInputStream(in).readFully(into);
      }
    };
  }

  /// Returns whether each request crosses a network, so that small reads are expensive.
  default boolean isRemote() {
    return false;
  }

  /// Starts a file that replaces any at `path` when it is committed.
  PendingFile create(String path) throws IOException;

  /// Deletes the file at `path`, if there is one.
  void delete(String path) throws IOException;

  /// One version of a repository of files.
  ///
  /// @param path stands for the same files for ever
  record Revision(String path, String id) {}

  /// If the storage keeps versions, returns the one that is `wanted` or, for null, the one that
  /// `path` means now.
  default Optional<Revision> revisionOf(String path, @Nullable String wanted) throws IOException {
    return Optional.empty();
  }
}
