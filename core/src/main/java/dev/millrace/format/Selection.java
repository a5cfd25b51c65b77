package dev.millrace.format;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Says which of the files that some paths stand for are to be read, and which of their rows.
///
/// @param split the part to read of a folder that has parts, such as `train` or `test`, or null for
///   all of it
/// @param despiteGaps whether a set of numbered shards may lack some
/// @param versions by its path, the version of each table or repository that is not to be read at
///   its newest
public record Selection(
    @Nullable String split, boolean despiteGaps, Filter filter, Map<String, String> versions) {
  /// All the files, with no shard missing.
  public static final Selection ALL = new Selection(null, false);

  /// Takes every row of the newest version.
  public Selection(@Nullable String split, boolean despiteGaps) {
    this(split, despiteGaps, Filter.NONE, Map.of());
  }

  /// Returns the selection of one part, with no shard missing.
  public static Selection of(String split) {
    return new Selection(split, false);
  }

  /// Returns this selection with other rows and versions.
  public Selection with(Filter rows, Map<String, String> others) {
    return new Selection(split, despiteGaps, rows, others);
  }
}
