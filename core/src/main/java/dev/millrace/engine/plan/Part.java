package dev.millrace.engine.plan;

import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// One of `count` parts into which a plan is divided.
///
/// @param bufferDivisor how many times smaller each part's shuffle buffer is than the whole plan's
/// @param named the files of this part, or null if their places decide
public record Part(int count, int index, int bufferDivisor, @Nullable Set<DataFile> named) {
  public Part(int count, int index, int bufferDivisor) {
    this(count, index, bufferDivisor, null);
  }

  /// Returns the part that has these files, for a plan that is divided by file.
  public static Part with(List<DataFile> files) {
    return new Part(1, 0, 1, Set.copyOf(files));
  }

  /// Returns this part's files: every `count`th, from `index`.
  public List<DataFile> of(List<DataFile> files) {
    return IntStream.iterate(index, i -> i < files.size(), i -> i + count)
        .mapToObj(files::get)
        .filter(file -> named == null || named.contains(file))
        .toList();
  }
}
