package dev.millrace.image.transform;

import java.util.Deque;
import java.util.random.RandomGenerator;

/// One change to an image.
public sealed interface Operation permits Resizing, Geometry, Tone, ColorJitter {
  /// What is known of an image before it is seen. A size that is not known is 0.
  record Form(int height, int width, boolean bytes, boolean planar) {
    Form sized(int newHeight, int newWidth) {
      return new Form(newHeight, newWidth, bytes, planar);
    }

    Form asFloats() {
      return new Form(height, width, false, planar);
    }
  }

  /// Identifies the operation and its arguments in fingerprints. It must never change once it has
  /// been released.
  String id();

  void apply(Canvas canvas, RandomGenerator random);

  /// Returns what is known of the result.
  Form form(Form before);

  default boolean isRandom() {
    return false;
  }

  /// Applies operations in turn. A resize does the flip after it too.
  static void applyAll(Deque<Operation> remaining, Canvas canvas, RandomGenerator random) {
    for (Operation next; (next = remaining.poll()) != null; ) {
      if (next instanceof Resample resize
          && resize.canMirror()
          && remaining.peek() instanceof Geometry.RandomFlip(boolean vertical)
          && !vertical) {
        remaining.remove();
        resize.apply(canvas, Geometry.RandomFlip.flips(random));
      } else {
        next.apply(canvas, random);
      }
    }
  }

  static double between(RandomGenerator random, double low, double high) {
    return low + (random.nextLong() >>> 11) * 0x1.0p-53 * (high - low);
  }

  /// Returns a whole number from 0 to `most`.
  static int upTo(RandomGenerator random, int most) {
    return (int) Math.unsignedMultiplyHigh(random.nextLong(), Math.max(0, most) + 1L);
  }
}
