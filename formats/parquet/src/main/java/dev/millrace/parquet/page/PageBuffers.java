package dev.millrace.parquet.page;

import java.lang.ref.WeakReference;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;

/// Arrays for large pages, which are used again. A page of numbers is garbage once it has been
/// decoded, and a new array for each would have to be cleared, in memory that no cache holds.
final class PageBuffers {
  private static final int SMALLEST = 128 << 10;
  private static final int LARGEST = 4 << 20;

  /// The one that was used last comes first. They are held weakly, so an idle program keeps none.
  private static final BlockingDeque<WeakReference<byte[]>> IDLE =
      new LinkedBlockingDeque<>(4 * Runtime.getRuntime().availableProcessors());

  private PageBuffers() {}

  /// Returns an array of at least `size` bytes, with any content.
  static byte[] take(int size) {
    if (size < SMALLEST || size > LARGEST) {
      return new byte[size];
    }
    WeakReference<byte[]> idle = IDLE.pollFirst();
    byte[] array = idle == null ? null : idle.get();
    // A chunk's pages differ a little in size.
    return array != null && array.length >= size ? array : new byte[size + size / 16];
  }

  /// Takes an array that nothing will read any more.
  static void give(byte[] array) {
    if (array.length >= SMALLEST && array.length <= LARGEST + LARGEST / 16) {
      var _ = IDLE.offerFirst(new WeakReference<>(array));
    }
  }
}
