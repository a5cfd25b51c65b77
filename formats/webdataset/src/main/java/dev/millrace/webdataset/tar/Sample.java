package dev.millrace.webdataset.tar;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.engine.chunk.SizeEstimator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// The neighbouring members of a tar file whose names are the same up to their first dot.
///
/// @param members each one's content, by its suffix in lower case
/// @param folders the values of the tar file's `key=value` folders
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Sample(byte[] key, Map<String, byte[]> members, Map<String, String> folders)
    implements SizeEstimator.Weighed {
  static final String KEY = "__key__";

  /// Returns the key, a member's content or a folder's value, or null.
  byte @Nullable [] find(String name) {
    String folder = folders.getOrDefault(name, "");
    return name.equals(KEY)
        ? key
        : members.containsKey(name) || folder.isEmpty()
            ? members.get(name)
            : folder.getBytes(UTF_8);
  }

  @Override
  public long bytes() {
    return 128
        + key.length
        + members.values().stream().mapToLong(content -> 64L + content.length).sum();
  }
}
