package dev.millrace.jvm;

/// What the command line, the Python server and the benchmarks do first. Both steps need the
/// launcher's flags.
public final class JvmSetup {
  private JvmSetup() {}

  /// Loads the Vector API, and starts to trim the heap if `millrace.trimHeap` is set.
  public static void prepare() {
    loadVectorApi();
    HeapTrimmer.startIfAsked();
  }

  /// Has the whole heap collected now and then, so that a long run's memory stays level.
  public static void keepHeapLevel() {
    HeapTrimmer.startAtIntervals();
  }

  /// Loads the Vector API, with which images are resized faster. `--add-modules` would print a
  /// warning at every start. Loading the module late does not, but needs the export in the
  /// launcher's flags.
  public static void loadVectorApi() {
    try {
      Class.forName("jdk.internal.module.Modules")
          .getMethod("loadModule", String.class)
          .invoke(null, "jdk.incubator.vector");
    } catch (ReflectiveOperationException e) {
      System.getLogger("dev.millrace")
          .log(System.Logger.Level.TRACE, "the Vector API is not loaded", e);
    }
  }
}
