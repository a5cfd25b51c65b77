package dev.millrace.engine.plan;

import static java.util.stream.Collectors.joining;

import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.Optional;

/// The [Plan#fingerprint] of a stage that reads files.
public final class FileVersions {
  private FileVersions() {}

  /// Returns each file's path, size and version. The text is part of the stored format.
  public static Optional<String> of(List<DataFile> files) {
    return Optional.of(
        files.stream()
            .map(file -> List.of(file.path(), file.stat().size(), file.stat().version()).toString())
            .collect(joining("\n")));
  }
}
