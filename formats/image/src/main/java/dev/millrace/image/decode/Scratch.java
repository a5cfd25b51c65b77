package dev.millrace.image.decode;

import static java.util.Objects.requireNonNullElseGet;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import org.jspecify.annotations.Nullable;

/// Reusable arrays for one image's pixels on their way. After [#close], the next image may get the
/// same arrays.
///
/// Such pixels are garbage at once. Without reuse they would be most of what an image pipeline
/// allocates, and cause most of its garbage collections. One thread uses a scratch.
public final class Scratch implements AutoCloseable {
  /// The idle sets of arrays. The one used last comes first, since it is still in the processor's
  /// cache. They are held weakly, so an idle program keeps none.
  private static final BlockingDeque<WeakReference<List<byte[]>>> IDLE =
      new LinkedBlockingDeque<>(2 * Runtime.getRuntime().availableProcessors());

  private final boolean lends;
  private @Nullable List<byte[]> arrays;
  private int lent;

  /// Makes a scratch.
  ///
  /// @param lends whether nothing will read the pixels after [#close]; if not, they get new arrays
  public Scratch(boolean lends) {
    this.lends = lends;
  }

  /// Returns another array of at least `size` bytes. One that is lent may hold another image's
  /// pixels.
  public byte[] take(int size) {
    if (!lends) {
      return new byte[size];
    }
    if (arrays == null) {
      WeakReference<List<byte[]>> idle = IDLE.pollFirst();
      arrays = requireNonNullElseGet(idle == null ? null : idle.get(), ArrayList::new);
    }
    if (lent == arrays.size()) {
      arrays.add(new byte[size]);
    } else if (arrays.get(lent).length < size) {
      arrays.set(lent, new byte[size]);
    }
    return arrays.get(lent++);
  }

  @Override
  public void close() {
    if (arrays != null) {
      var _ = IDLE.offerFirst(new WeakReference<>(arrays));
    }
    arrays = null;
    lent = 0;
  }
}
