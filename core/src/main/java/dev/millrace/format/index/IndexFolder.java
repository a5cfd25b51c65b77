package dev.millrace.format.index;

import dev.millrace.error.StorageException;
import dev.millrace.storage.DataFile;
import dev.millrace.storage.PendingFile;
import java.io.IOException;
import java.io.OutputStream;

/// The folder that holds indexes, which may be in any storage.
public final class IndexFolder {
  private IndexFolder() {}

  interface Contents {
    void writeTo(OutputStream out) throws IOException;
  }

  /// Stores a file in the folder. A failure is only logged, since an index can be built again.
  static void keep(DataFile target, Contents contents) {
    try (PendingFile out = target.create()) {
      contents.writeTo(out);
      out.commit();
    } catch (IOException | StorageException e) {
      if (Thread.currentThread().isInterrupted()) {
        return; // Its pass has been closed.
      }
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.WARNING,
              "indexes are not kept in "
                  + current()
                  + ": "
                  + (e instanceof StorageException known ? known.problem() : e.getMessage())
                  + ". Set MILLRACE_INDEX_DIR");
    }
  }

  /// Returns the folder that the user has named, or an empty text.
  public static String named() {
    return System.getProperty(
        "millrace.indexDir", System.getenv().getOrDefault("MILLRACE_INDEX_DIR", ""));
  }

  static DataFile current() {
    return named().isEmpty() ? usual() : DataFile.of(named());
  }

  /// Returns the folder for what must lie on a local disk.
  public static DataFile local() {
    return current().path().contains("://") ? usual() : current();
  }

  private static DataFile usual() {
    String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    return DataFile.of(
        (cache.isEmpty() ? System.getProperty("user.home") + "/.cache" : cache)
            + "/millrace/indexes");
  }
}
