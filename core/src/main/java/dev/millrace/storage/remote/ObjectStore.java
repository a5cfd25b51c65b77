package dev.millrace.storage.remote;

import dev.millrace.storage.FileInfo;
import dev.millrace.storage.PendingFile;
import dev.millrace.storage.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The requests of one cloud service. Each call makes one attempt. It throws a [Refusal] if trying
/// again would not help, and any other `IOException` if it might.
public interface ObjectStore {
  /// One page of a listing, which may be empty, and the token of the next page if there is one.
  ///
  /// @param folders the keys of sub-folders, each with its closing `/`
  record Page(List<FileInfo> objects, List<String> folders, @Nullable String next) {}

  /// Lists all that starts with `prefix`. With `oneLevel`, a sub-folder stands for what is in it.
  Page list(Location prefix, boolean oneLevel, @Nullable String token) throws IOException;

  Optional<FileInfo> stat(Location object) throws IOException;

  /// Opens the stored bytes of one version from `from` up to `to`, which lies beyond it.
  InputStream get(Location object, FileInfo version, long from, long to) throws IOException;

  void put(Location object, byte[] bytes) throws IOException;

  /// Starts an upload in parts, which repeats its own requests.
  PendingFile upload(Location object, Retries retries) throws IOException;

  void delete(Location object) throws IOException;

  /// See [Storage#revisionOf].
  default Optional<Storage.Revision> revisionOf(Location object, @Nullable String wanted)
      throws IOException {
    return Optional.empty();
  }
}
