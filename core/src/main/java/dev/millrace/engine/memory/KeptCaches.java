package dev.millrace.engine.memory;

import dev.millrace.error.DataException;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/// Watches the heap while a memory cache fills, on behalf of all the caches in the process.
///
/// A full cache outlives its pass, and so is in no later pass's budget. Together, several can
/// exhaust the heap. Adding up their sizes is not enough to tell, since a cache that its user has
/// dropped looks alive until the garbage collector finds it. So once the sum is too large, some
/// spare memory is held through a soft reference. The collector frees that only as a last resort,
/// after it has found all dropped caches. The freed memory leaves room to report the error.
public final class KeptCaches {
  private record Kept(WeakReference<Object> content, long bytes) {}

  private static final Queue<Kept> ALL = new ConcurrentLinkedQueue<>();
  private static final long HEAP = Runtime.getRuntime().maxMemory();
  private static final int BLOCK = 64 << 10;
  private static final int SPARE_BLOCKS = (int) (Math.min(HEAP / 16, 64 << 20) / BLOCK);

  private @Nullable SoftReference<byte[][]> spare;

  /// Counts `bytes` for as long as `content` is in memory.
  public static void keep(Object content, long bytes) {
    ALL.add(new Kept(new WeakReference<>(content), bytes));
  }

  private static long keptBytes() {
    ALL.removeIf(kept -> kept.content.refersTo(null));
    return ALL.stream().mapToLong(Kept::bytes).sum();
  }

  /// Throws if a cache that has grown to `bytes` is about to exhaust the heap together with the
  /// others.
  public void requireRoom(long bytes, String fix) {
    boolean exhausted = spare != null && spare.get() == null;
    long others = keptBytes();
    if (others == 0 || others + bytes <= HEAP / 2) {
      spare = null;
    } else if (exhausted) {
      throw new DataException(
          "the caches do not fit in memory together: this one takes about "
              + bytes
              + " bytes so far, other datasets' caches take "
              + others
              + ", and their budget is the heap of "
              + HEAP
              + ". "
              + fix
              + ", or raise -Xmx",
          null,
          "cache",
          null);
    } else if (spare == null) {
      spare = new SoftReference<>(new byte[SPARE_BLOCKS][BLOCK]);
    }
  }
}
