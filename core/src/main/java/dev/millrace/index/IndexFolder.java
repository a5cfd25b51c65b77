package dev.millrace.index;

import dev.millrace.storage.DataFile;

/// The folder that holds indexes, which may be in any storage.
final class IndexFolder {
  private IndexFolder() {}

  static DataFile current() {
    String set =
        System.getProperty(
            "millrace.indexDir", System.getenv().getOrDefault("MILLRACE_INDEX_DIR", ""));
    if (!set.isEmpty()) {
      return DataFile.of(set);
    }
    String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    return DataFile.of(
        (cache.isEmpty() ? System.getProperty("user.home") + "/.cache" : cache)
            + "/millrace/indexes");
  }
}
