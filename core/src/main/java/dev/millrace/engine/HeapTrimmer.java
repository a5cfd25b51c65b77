package dev.millrace.engine;

import java.time.Duration;

/// Has the collector give back heap that it took and does not need, if `millrace.trimHeap` is set.
///
/// G1 adds a region whenever a few collections in a row were close together, and gives regions back
/// only after marking. A pipeline's garbage dies young, so marking never starts, and resident
/// memory would creep up for as long as it runs. The launcher's flags make the collection that is
/// asked for here a concurrent one.
final class HeapTrimmer {
  private static final Duration PERIOD = Duration.ofSeconds(1);
  private static final long LEAST_GROWTH = 32 << 20;

  private long settled;

  HeapTrimmer(long heap) {
    settled = heap;
  }

  static void startIfAsked() {
    if (Boolean.getBoolean("millrace.trimHeap")) {
      Thread.ofPlatform()
          .name("heap-trimmer")
          .daemon()
          .inheritInheritableThreadLocals(false)
          .start(HeapTrimmer::watch);
    }
  }

  private static void watch() {
    Runtime runtime = Runtime.getRuntime();
    var trimmer = new HeapTrimmer(runtime.totalMemory());
    try {
      while (true) {
        Thread.sleep(PERIOD);
        long heap = runtime.totalMemory();
        if (trimmer.isDue(heap, heap - runtime.freeMemory())) {
          System.gc();
          trimmer.trimmed(runtime.totalMemory());
        }
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  /// A heap that did not shrink is tried again only after it has grown by an eighth, so a program
  /// with much that is live is seldom marked.
  boolean isDue(long heap, long used) {
    settled = Math.min(settled, heap);
    return heap - settled >= Math.max(LEAST_GROWTH, settled / 8) && used < heap / 2;
  }

  void trimmed(long heap) {
    settled = heap;
  }
}
