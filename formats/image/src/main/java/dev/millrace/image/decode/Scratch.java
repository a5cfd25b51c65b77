package dev.millrace.image.decode;

import java.lang.ref.WeakReference;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import org.jspecify.annotations.Nullable;

/// A reusable array for one image's decoded pixels. After [#close], the next image may get the same
/// array.
///
/// Decoded pixels are garbage as soon as they have been resized. Without reuse they would be half
/// of all that an image pipeline allocates, and cause most of its garbage collections. One thread
/// uses a scratch.
public final class Scratch implements AutoCloseable {
  /// How many images use one array before it is dropped. G1 frees dead batches only when other
  /// allocations make it collect. If arrays were reused for ever, hundreds of megabytes of dead
  /// batches would pile up.
  private static final int USES = 2;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Spare(byte[] array, int uses) {}

  /// The idle arrays. The one used last comes first, since it is still in the processor's cache.
  /// They are held weakly, so an idle program keeps none.
  private static final BlockingDeque<WeakReference<Spare>> IDLE =
      new LinkedBlockingDeque<>(2 * Runtime.getRuntime().availableProcessors());

  private final boolean lends;
  private @Nullable Spare lent;

  /// Makes a scratch.
  ///
  /// @param lends whether nothing will read the pixels after [#close]; if not, they get a new array
  public Scratch(boolean lends) {
    this.lends = lends;
  }

  /// Returns an array of at least `size` bytes. One that is lent may hold another image's pixels.
  byte[] take(int size) {
    if (!lends) {
      return new byte[size];
    }
    WeakReference<Spare> idle = IDLE.pollFirst();
    Spare spare = idle == null ? null : idle.get();
    lent =
        spare != null && spare.array.length >= size
            ? new Spare(spare.array, spare.uses + 1)
            : new Spare(new byte[size], 1);
    return lent.array;
  }

  @Override
  public void close() {
    if (lent != null && lent.uses < USES) {
      var _ = IDLE.offerFirst(new WeakReference<>(lent));
    }
    lent = null;
  }
}
