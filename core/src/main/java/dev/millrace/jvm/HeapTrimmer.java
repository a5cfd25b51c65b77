package dev.millrace.jvm;

import java.time.Duration;

/// Makes the garbage collector give back heap that it does not need: as soon as that has grown, if
/// `millrace.trimHeap` is set, or at intervals.
///
/// G1 grows the heap whenever several collections come close together, but shrinks it only after a
/// marking cycle. A pipeline's garbage dies young, so no marking ever starts, and resident memory
/// would creep up for as long as it runs. The launcher's flags make the collection that this class
/// asks for a concurrent one.
final class HeapTrimmer {
  private static final Duration PERIOD = Duration.ofMillis(200);
  private static final long LEAST_GROWTH = 32 << 20;

  private static final Duration LEAST_REST = Duration.ofSeconds(10);

  /// A large heap takes longer, and is swept less often.
  private static final int REST_FOR_EACH_SWEEP = 100;

  private long settled;

  HeapTrimmer(long heap) {
    settled = heap;
  }

  static void startIfAsked() {
    if (Boolean.getBoolean("millrace.trimHeap")) {
      start(HeapTrimmer::watch);
    }
  }

  /// This also clears the little that each pass leaves in the old generation.
  static void startAtIntervals() {
    start(HeapTrimmer::sweep);
  }

  private static void start(Runnable work) {
    Thread.ofPlatform()
        .name("heap-trimmer")
        .daemon()
        .inheritInheritableThreadLocals(false)
        .start(work);
  }

  private static void sweep() {
    Duration took = Duration.ZERO;
    try {
      while (true) {
        Thread.sleep(LEAST_REST.plus(took.multipliedBy(REST_FOR_EACH_SWEEP)));
        long began = System.nanoTime();
        System.gc();
        took = Duration.ofNanos(System.nanoTime() - began);
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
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
