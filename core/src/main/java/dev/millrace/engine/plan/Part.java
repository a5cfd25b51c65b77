package dev.millrace.engine.plan;

import dev.millrace.storage.DataFile;
import java.util.List;
import java.util.stream.IntStream;

/// One of `count` parts into which a plan is divided.
///
/// @param bufferDivisor how many times smaller each part's shuffle buffer is than the whole plan's
public record Part(int count, int index, int bufferDivisor) {
  /// Returns this part's files: every `count`th, from `index`.
  public List<DataFile> of(List<DataFile> files) {
    return IntStream.iterate(index, i -> i < files.size(), i -> i + count)
        .mapToObj(files::get)
        .toList();
  }
}
