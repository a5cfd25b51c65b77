package dev.millrace.split;

import dev.millrace.engine.plan.Plan;
import dev.millrace.paths.PathNames;
import dev.millrace.storage.DataFile;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/// The names by which `split` knows files.
///
/// A file is known by its base name, so that data can be moved. Where several files share one, as
/// `part-0` in many folders does, each is known by its path below the deepest folder that holds
/// them all.
public final class SplitNames {
  /// Knows every file by its base name, as release 0.1.0 did.
  static final SplitNames BASE_NAMES = new SplitNames(Map.of(), false);

  /// Bounds the memory that watching for repeated names takes.
  private static final int MOST_WATCHED = 10_000;

  /// For each name that repeats, the folder that holds all its files.
  private final Map<String, String> sharedFolders;

  private final Map<String, String> firstPaths = new ConcurrentHashMap<>();
  private final AtomicBoolean watching;

  private SplitNames(Map<String, String> sharedFolders, boolean watching) {
    this.sharedFolders = sharedFolders;
    this.watching = new AtomicBoolean(watching);
  }

  /// Returns the names of the files that `plan` lists or reads.
  public static SplitNames of(Plan<?> plan) {
    var firsts = new HashMap<String, DataFile>();
    var folders = new HashMap<String, String>();
    plan.stages()
        .flatMap(stage -> stage.originFiles().stream())
        .forEach(file -> {
          DataFile first = firsts.putIfAbsent(file.name(), file);
          if (first != null && !fullPath(first).equals(fullPath(file))) {
            folders.put(
                file.name(),
                PathNames.sharedFolder(
                    folders.getOrDefault(file.name(), fullPath(first)), fullPath(file)));
          }
        });
    return new SplitNames(folders, true);
  }

  private static String fullPath(DataFile file) {
    return PathNames.absolute(file.path());
  }

  boolean anyRepeats() {
    return !sharedFolders.isEmpty();
  }

  String of(DataFile file) {
    String folder = sharedFolders.get(file.name());
    if (folder != null && fullPath(file).startsWith(folder)) {
      return fullPath(file).substring(folder.length());
    }
    watch(file);
    return file.name();
  }

  /// Warns of a repeated name among files that a user's function opens by itself. Those are not
  /// known beforehand.
  private void watch(DataFile file) {
    if (!watching.get() || firstPaths.size() >= MOST_WATCHED) {
      return;
    }
    String first = firstPaths.putIfAbsent(file.name(), file.path());
    if (first != null
        && !first.equals(file.path())
        && !PathNames.absolute(first).equals(fullPath(file))
        && watching.getAndSet(false)) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.WARNING,
              "split cannot tell "
                  + first
                  + " from "
                  + file
                  + ", since the plan does not list them, so their records fall on the same sides. Start from listFiles, or use splitBy");
    }
  }
}
