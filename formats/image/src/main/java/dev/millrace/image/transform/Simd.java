package dev.millrace.image.transform;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/// Finds the Vector API, which a JVM has only when it is asked to, and says when to use it.
final class Simd {
  private static final String MODULE = "jdk.incubator.vector";

  /// The Vector API takes a second to compile and crawls until then, so the first batches and short
  /// runs do without it. They do not even load it.
  private static final long PIXELS_BEFORE_VECTORS = 16_000_000;

  private static final AtomicLong PIXELS_DONE = new AtomicLong();

  private static final class Found {
    static final RowKernel.@Nullable Maker ROWS = find();
  }

  private Simd() {}

  private static RowKernel.@Nullable Maker find() {
    try {
      ModuleLayer.boot().findModule(MODULE).ifPresent(Simd.class.getModule()::addReads);
      return VectorRows.maker();
    } catch (LinkageError e) {
      System.getLogger("dev.millrace")
          .log(
              System.Logger.Level.TRACE,
              "images are resized without SIMD; add the module " + MODULE,
              e);
      return null;
    }
  }

  /// Returns the SIMD kernels of [Bilinear], or null if the scalar ones must do.
  static RowKernel.@Nullable Maker rows() {
    return Found.ROWS;
  }

  /// Counts pixels that are about to be made, and returns whether to use SIMD code for them.
  static boolean isWorthwhile(long pixels) {
    return (PIXELS_DONE.get() >= PIXELS_BEFORE_VECTORS
            || PIXELS_DONE.getAndAdd(pixels) >= PIXELS_BEFORE_VECTORS)
        && rows() != null;
  }

  /// Returns the loops for making so many pixels.
  static ByteKernels kernelsFor(long pixels) {
    return isWorthwhile(pixels) ? VectorKernels.make() : ByteKernels.PLAIN;
  }
}
